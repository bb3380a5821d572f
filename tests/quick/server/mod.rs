//! Transport limits, lifecycle and certificates.

mod certificates;
mod lifecycle;
mod limits;
