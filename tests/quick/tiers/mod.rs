//! How policies combine.
