//! The model of Spark: its launchers, its settings and the pods that it builds.

mod forecast;
mod launchers;
mod settings;
mod slips;
