//! What `audit` found in a cluster.
