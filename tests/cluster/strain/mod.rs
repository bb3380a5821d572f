//! A slow or failing API server.
