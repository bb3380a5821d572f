//! Evictions, gangs, and applications that wait for a node or a quota.

mod evictions;
mod gangs;
mod waiting;
