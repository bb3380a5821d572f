//! What Spark will use and what its containers are allowed, each value with its origin.
//!
//! Every kind of input becomes a [`Workload`], and the checks see nothing else.

mod allowance;
mod amounts;
mod demand;
mod edits;
mod following;
mod headcount;
mod offer;
mod origin;
mod pod;
mod problem;
mod sizing;
mod totals;

pub use self::allowance::{Allowance, Limit, Neighbour, Pair};
pub use self::amounts::Amounts;
pub use self::demand::{Counted, Demand, Measure, Resource, Spare, Total};
pub use self::edits::{Edit, Fix, spell};
pub use self::headcount::{Crowd, Headcount};
pub use self::offer::Offer;
pub use self::origin::{Carrier, Origin, Place, Source, Sourced};
pub use self::pod::{Pod, QuotaTraits, ResourceField, Stage, TemplateLimit, Tmpfs};
pub use self::problem::{Ignored, InputPart, Invalid, Obstacle, Problems, Unreadable};
pub use self::sizing::{Overhead, Sizing};
pub use self::totals::Totals;
use crate::amount::{Cores, Memory};
pub use crate::manifest::Role;

/// One pod, or a whole application.
#[derive(Clone, Debug, Default)]
pub struct Workload {
    /// At most one of each role, the driver first.
    pub pods: Vec<Pod>,
    /// Present when the executors are forecast from settings.
    pub scale: Option<Scale>,
    /// The executors that it asks for as it starts.
    pub initial_executors: Option<Sourced<u64>>,
    /// The settings were seen, so the pods above are all of the application.
    pub whole: bool,
    /// Those that belong to neither pod.
    pub problems: Problems,
}

/// How many executors an application may run.
#[derive(Clone, Debug)]
pub enum Scale {
    Executors(Sourced<u64>),
    /// Mesos and standalone start executors until they hold this many cores.
    Cores(Sourced<Cores>),
    /// Nothing caps them. The origin names the cause and where to put a cap, in cores or executors.
    Unbounded {
        origin: Origin,
        in_cores: bool,
    },
    Unknown,
}

impl Scale {
    pub fn origin(&self) -> Option<&Origin> {
        match self {
            Self::Executors(Sourced { origin, .. })
            | Self::Cores(Sourced { origin, .. })
            | Self::Unbounded { origin, .. } => Some(origin),
            Self::Unknown => None,
        }
    }
}

impl From<Pod> for Workload {
    fn from(pod: Pod) -> Self {
        Self { pods: vec![pod], ..Self::default() }
    }
}

impl Workload {
    /// An application with this many `peers` like `pod`. One more pod stands for all of its others,
    /// which have this much memory together.
    pub fn around(pod: &Pod, peers: u32, others: Memory) -> Self {
        let origin = Origin::at(Place::conf("spark.executor.instances"));
        let rest = |role| {
            let mut rest = Pod::new(role, Stage::Actual);
            rest.memory.request = Some(origin.clone().of(others));
            rest.memory.limit = Limit::Set(origin.clone().of(others));
            rest
        };
        let (pods, executors) = match pod.role {
            Role::Driver => (vec![pod.clone(), rest(Role::Executor)], 1),
            Role::Worker => (vec![pod.clone()], 1),
            Role::Executor => (vec![rest(Role::Driver), pod.clone()], peers.into()),
        };
        let scale = Some(Scale::Executors(origin.of(executors)));
        Self { pods, scale, whole: true, ..Self::default() }
    }

    pub fn pod(&self, role: Role) -> Option<&Pod> {
        self.pods.iter().find(|pod| pod.role == role)
    }

    /// Those that are pods on Kubernetes, or will be.
    pub fn scheduled_pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().filter(|pod| pod.stage != Stage::NoPod)
    }

    pub fn scheduled_pod(&self, role: Role) -> Option<&Pod> {
        self.scheduled_pods().find(|pod| pod.role == role)
    }

    pub fn pod_mut(&mut self, role: Role) -> Option<&mut Pod> {
        self.pods.iter_mut().find(|pod| pod.role == role)
    }

    pub fn all_problems(&self) -> impl Iterator<Item = (Option<Role>, &Problems)> {
        let of_pods = self.pods.iter().map(|pod| (Some(pod.role), &pod.problems));
        of_pods.chain([(None, &self.problems)])
    }

    /// How many executors it runs from start to end, unless that varies.
    pub fn fixed_executors(&self) -> Option<u64> {
        self.executor_count()
            .filter(|&most| self.initial_executors.as_ref().is_none_or(|it| it.value == most))
    }

    /// The most executors that may run at once.
    pub fn executor_count(&self) -> Option<u64> {
        let Some(executor) = self.pod(Role::Executor) else {
            return Some(0);
        };
        match self.scale.as_ref()? {
            Scale::Executors(count) => Some(count.value),
            Scale::Cores(cap) => cap.value.0.checked_div(executor.cores.as_ref()?.value.0),
            Scale::Unbounded { .. } | Scale::Unknown => None,
        }
    }
}
