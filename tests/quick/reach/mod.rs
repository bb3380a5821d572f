//! Folders, scripts and templated files.

mod launchers;
