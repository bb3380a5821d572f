//! OOM kills, and growth.
