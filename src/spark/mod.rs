//! The model of Spark: its settings and versions, how it starts its JVMs, and the pods that it will
//! build for a [`Submission`].

pub mod container;
pub mod driver;
pub mod env;
pub mod executor;
mod forecast;
mod jvm;
pub mod keys;
pub mod launcher;
mod master;
pub mod settings;
pub mod shell;
pub mod spark_container;
pub mod spelling;
pub mod submission;
pub mod values;
mod version;
pub mod worker;

pub use self::master::Master;
pub use self::settings::Settings;
pub use self::submission::{
    ClientContainer, HostContainer, Language, Launch, Submission, Template,
};
pub use self::version::{Operator, Version, Versions};
