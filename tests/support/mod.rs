//! What the quick tests, the cluster tests and the benchmarks share.
