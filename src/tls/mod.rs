//! The serving certificate, from wherever it comes.
