//! Real executors that run out of memory.
