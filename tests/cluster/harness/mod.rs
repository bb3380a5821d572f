//! A control plane and Spark, started for one test.
