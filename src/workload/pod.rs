use std::sync::Arc;

use super::{Allowance, Edit, Offer, Overhead, Place, Problems, Role, Sizing, Source, Sourced};
use crate::amount::{Amount, Cores, Cpu, Memory};
use crate::manifest::eviction::Eviction;
use crate::manifest::placement::Placement;
use crate::manifest::status::Death;

/// One Spark process and its container. What is not known is `None`.
#[derive(Clone, Debug)]
pub struct Pod {
    pub role: Role,
    pub stage: Stage,
    /// The index of its container in the manifest that it was read from.
    pub container: usize,
    pub cores: Option<Sourced<Cores>>,
    /// The heap that the JVM will really get.
    pub heap: Option<Sourced<Memory>>,
    pub off_heap: Option<Sourced<Memory>>,
    pub pyspark: Option<Sourced<Memory>>,
    /// A worker's, if it is known.
    pub offer: Option<Box<Offer>>,
    pub cpu: Allowance<Cpu>,
    pub memory: Allowance<Memory>,
    /// Present when Spark computes the container's memory.
    pub sizing: Option<Sizing>,
    pub template_limit: Option<TemplateLimit>,
    pub tmpfs: Vec<Tmpfs>,
    pub quota_traits: QuotaTraits,
    pub placement: Arc<Placement>,
    /// The `N` of a driver's `local[N]`.
    pub local_threads: Option<Sourced<Cores>>,
    /// What one task takes of an executor's cores. Only settings show it.
    pub task_cpus: Option<Cpu>,
    /// The smallest heap that Spark starts on. Only settings show it.
    pub min_heap: Option<Memory>,
    /// The resource fields from which a `resourceFieldRef` computes the cores or the heap. Raising
    /// such a limit would raise Spark's use along with it, so no repair does.
    pub computed_from: Vec<ResourceField>,
    /// How Spark containers of this job and role have died.
    pub deaths: Vec<Death>,
    pub eviction: Option<Box<Eviction>>,
    /// An executor's resource profile. The default one is 0.
    pub profile: u32,
    /// An operator's own webhook may yet replace the memory limit.
    pub memory_limit_in_doubt: bool,
    /// The webhook will never repair it, since it does not see the pod or only warns about it.
    pub hands_off: bool,
    /// Kubeflow's webhook sees this pod too, before or after us, and may set its memory limit.
    pub launched_by_kubeflow: bool,
    pub problems: Problems,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The pod's manifest was seen.
    Actual,
    /// Spark has yet to build it.
    Forecast,
    /// Spark builds no pod for it: a client-mode driver, or a process on Mesos, YARN or standalone.
    NoPod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceField {
    CpuRequest,
    CpuLimit,
    Memory,
}

/// The memory limit in a pod template, which Spark overwrites.
#[derive(Clone, Debug)]
pub struct TemplateLimit {
    pub limit: Sourced<Memory>,
    /// No person wrote it: Stackable generates templates and lets settings override them.
    pub generated: bool,
}

/// A memory-backed volume that the Spark container mounts.
#[derive(Clone, Debug)]
pub struct Tmpfs {
    pub name: String,
    pub size: Option<Memory>,
    pub size_place: Place,
    /// For the volume that Spark itself makes, which takes no size: how to keep it on disk.
    pub switch_off: Option<Edit>,
}

/// What a quota's scopes select on. `None` is not known.
#[derive(Clone, Debug, Default)]
pub struct QuotaTraits {
    pub terminating: Option<bool>,
    /// Empty for a pod that has none.
    pub priority_class: Option<String>,
    pub has_affinity: Option<bool>,
}

impl Pod {
    pub fn new(role: Role, stage: Stage) -> Self {
        Self {
            role,
            stage,
            container: 0,
            cores: None,
            heap: None,
            off_heap: None,
            pyspark: None,
            offer: None,
            cpu: Allowance::default(),
            memory: Allowance::default(),
            sizing: None,
            template_limit: None,
            tmpfs: Vec::new(),
            quota_traits: QuotaTraits::default(),
            placement: Arc::default(),
            local_threads: None,
            task_cpus: None,
            min_heap: None,
            computed_from: Vec::new(),
            deaths: Vec::new(),
            eviction: None,
            profile: 0,
            memory_limit_in_doubt: false,
            hands_off: false,
            launched_by_kubeflow: false,
            problems: Problems::default(),
        }
    }

    /// What tells its peers from its application's other pods. `None` for a driver.
    pub fn executor_profile(&self) -> Option<u32> {
        (self.role == Role::Executor).then_some(self.profile)
    }

    /// Such an executor is sized in the job's code for particular tasks, so no repair shrinks it.
    pub fn has_custom_profile(&self) -> bool {
        self.profile != 0
    }

    /// A forecast pod as it will look once it is built, without what only settings show.
    pub fn without_settings(&self) -> Self {
        let mut pod = Self {
            stage: Stage::Actual,
            off_heap: None,
            pyspark: None,
            template_limit: None,
            local_threads: None,
            task_cpus: None,
            min_heap: None,
            memory_limit_in_doubt: false,
            ..self.clone()
        };
        if pod.role == Role::Driver {
            (pod.cores, pod.heap, pod.problems) = Default::default();
        }
        pod
    }

    /// Off-heap and PySpark memory.
    pub fn extras(&self) -> Memory {
        Memory::total(self.off_heap.iter().chain(&self.pyspark).map(|extra| extra.value))
    }

    /// Whether it has more for its tasks beside the heap than Spark gives any job by default.
    pub fn has_large_overhead(&self) -> bool {
        let [_, largest] = Overhead::defaults();
        self.heap.as_ref().zip(self.memory.binding_limit()).is_some_and(|(heap, limit)| {
            let off_heap = self.off_heap.as_ref().map(|it| it.value).unwrap_or_default();
            Some(limit.value.minus(heap.value).minus(off_heap)) > largest.of(heap.value)
        })
    }

    /// The CPU that a policy's maximum counts: the larger of the cores and the request.
    pub fn counted_cpu(&self) -> Option<Cpu> {
        let cores = self.cores.as_ref().map(|cores| cores.value.cpu());
        cores.max(self.cpu.container().request)
    }

    /// Whether Spark took the CPU request from the cores, for want of a setting.
    pub fn request_follows_cores(&self) -> bool {
        let both = self.cores.as_ref().zip(self.cpu.request.as_ref());
        both.is_some_and(|(cores, request)| matches!(&request.origin.source, Source::Cores(of) if **of == cores.origin))
    }

    /// The memory that a policy's bounds count: the limit, or with no limit the heap.
    pub fn counted_memory(&self) -> Option<&Sourced<Memory>> {
        match self.stage {
            // Spark always sets a limit, so here a missing one is only unknown.
            Stage::Forecast => self.memory.binding_limit(),
            Stage::Actual | Stage::NoPod => self.memory.binding_limit().or(self.heap.as_ref()),
        }
    }

    /// Whether its QoS class is Guaranteed.
    pub fn is_guaranteed(&self) -> bool {
        self.cpu.requests_its_limits() && self.memory.requests_its_limits()
    }

    /// The fewest cores with which a task can still be scheduled.
    pub fn fewest_cores(&self) -> Cores {
        self.task_cpus.map_or(Cores::ONE, Cpu::whole_above).max(Cores::ONE)
    }
}
