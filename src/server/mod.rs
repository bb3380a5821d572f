//! The HTTPS and admin listeners, and their lifecycle.
