//! The commands of a shell script.
