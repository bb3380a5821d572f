//! A pod's status.
