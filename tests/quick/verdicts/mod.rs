//! Small inputs and their right verdicts.
