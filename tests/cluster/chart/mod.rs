//! The Helm chart, installed on the real API server.
