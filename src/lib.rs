//! sparkfit compares what Spark will use with what its containers are allowed.
