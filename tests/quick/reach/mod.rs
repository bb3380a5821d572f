//! Folders, scripts and templated files.
