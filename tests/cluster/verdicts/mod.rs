//! Verdicts that real Spark confirms.
