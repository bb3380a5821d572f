//! The cluster manager that `spark.master` names.

use super::{Settings, keys, values};
use crate::amount::Cores;
use crate::workload::{Origin, Sourced};

/// What runs a job's tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Master {
    Kubernetes,
    /// The driver itself.
    Local,
    Standalone,
    Mesos,
    /// YARN, or a cluster manager that a plugin provides.
    Other,
    /// A variable or a file that cannot be read names it.
    Unknown,
}

impl Master {
    /// Where spark-submit sends the job. With no master set, it is taken to be Kubernetes.
    pub fn of_submission(settings: &Settings) -> Self {
        Self::at(settings, keys::MASTER)
    }

    /// What the driver then connects to. On Kubernetes it can be told to use something else.
    pub fn of_driver(settings: &Settings) -> Self {
        Self::at(settings, driver_key(settings))
    }

    fn at(settings: &Settings, key: &str) -> Self {
        if !settings.has(key) {
            return Self::Kubernetes;
        }
        let is_for_kubernetes =
            || settings.iter().any(|(key, _)| key.starts_with("spark.kubernetes."));
        match settings.text(key).map_or(Self::Unknown, Self::parse) {
            Self::Unknown if is_for_kubernetes() => Self::Kubernetes,
            master => master,
        }
    }

    fn parse(url: &str) -> Self {
        match url.split_once(':').map_or(url, |(scheme, _)| scheme) {
            "k8s" => Self::Kubernetes,
            "spark" => Self::Standalone,
            "mesos" => Self::Mesos,
            scheme if scheme.starts_with("local") => Self::Local,
            scheme if values::is_placeholder(scheme) => Self::Unknown,
            _ => Self::Other,
        }
    }
}

fn driver_key(settings: &Settings) -> &'static str {
    let redirected = settings.text(keys::DRIVER_MASTER).map(Master::parse);
    match (Master::of_submission(settings), redirected) {
        (Master::Kubernetes, Some(Master::Local | Master::Standalone)) => keys::DRIVER_MASTER,
        _ => keys::MASTER,
    }
}

/// The `N` of `local[N]` or `local[N,failures]`.
pub fn local_threads(settings: &Settings) -> Option<Sourced<Cores>> {
    let key = driver_key(settings);
    let threads = settings.text(key)?.strip_prefix("local[")?.split([',', ']']).next()?;

    Some(Origin::at(settings.place(key)).of(Cores(threads.trim().parse().ok()?)))
}
