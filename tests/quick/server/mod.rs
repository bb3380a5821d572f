//! Transport limits, lifecycle and certificates.
