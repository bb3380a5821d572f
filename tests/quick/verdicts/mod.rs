//! Small inputs and their right verdicts.

pub mod cases;
