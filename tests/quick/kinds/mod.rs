//! The kinds of object that hold Spark.
