//! A CustomResourceDefinition, generated from Rust types.
