//! One value that a repair sets.

use crate::amount::{Amount, Cores, Cpu, Memory};
use crate::workload::{Allowance, Edit, Limit, Origin, Pod, Source, Sourced, Stage};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    CpuLimit(Cpu),
    CpuRequest(Cpu),
    MemoryLimit(Memory),
    MemoryRequest(Memory),
    Cores(Cores),
    Heap(Memory),
    /// Writes an invalid value as it was meant.
    Respell(Edit),
}

impl Change {
    /// The origin of the Spark value that it replaces. `None` for a request or a limit.
    pub fn origin<'a>(&self, pod: &'a Pod) -> Option<&'a Origin> {
        match self {
            Self::Cores(_) => pod.cores.as_ref().map(|cores| &cores.origin),
            Self::Heap(_) => pod.heap.as_ref().map(|heap| &heap.origin),
            Self::Respell(edit) => pod
                .problems
                .invalid
                .iter()
                .map(|invalid| &invalid.origin)
                .find(|origin| origin.place == edit.place),
            Self::CpuLimit(_)
            | Self::CpuRequest(_)
            | Self::MemoryLimit(_)
            | Self::MemoryRequest(_) => None,
        }
    }

    /// The same change in the submitter's terms.
    pub fn edit(&self, pod: &Pod) -> Option<Edit> {
        Some(match self {
            Self::CpuLimit(limit) => pod.set_cpu_limit(*limit)?,
            Self::CpuRequest(request) => pod.cpu.request.as_ref()?.set_quantity(*request),
            Self::MemoryLimit(limit) => pod.memory.stated_limit()?.set_quantity(*limit),
            Self::MemoryRequest(request) => pod.memory.request.as_ref()?.set_quantity(*request),
            Self::Cores(cores) => pod.cores.as_ref()?.set(*cores),
            Self::Heap(heap) => self.origin(pod)?.place.set(heap.to_spark()),
            Self::Respell(edit) => edit.clone(),
        })
    }

    /// The pod with all of these made.
    pub fn all<'a>(pod: &Pod, changes: impl IntoIterator<Item = &'a Self>) -> Pod {
        let mut pod = pod.clone();
        changes.into_iter().for_each(|change| change.apply(&mut pod));
        pod
    }

    pub fn apply(&self, pod: &mut Pod) {
        match self {
            Self::CpuLimit(limit) => set_limit(&mut pod.cpu, *limit),
            Self::MemoryLimit(limit) => set_limit(&mut pod.memory, *limit),
            Self::CpuRequest(request) => Sourced::update(&mut pod.cpu.request, *request),
            Self::MemoryRequest(request) => Sourced::update(&mut pod.memory.request, *request),
            Self::Cores(cores) => {
                if pod.stage == Stage::Forecast && pod.request_follows_cores() {
                    Sourced::update(&mut pod.cpu.request, cores.cpu());
                }
                Sourced::update(&mut pod.cores, *cores);
            }
            Self::Heap(heap) => Sourced::update(&mut pod.heap, *heap),
            Self::Respell(edit) => pod
                .problems
                .invalid
                .retain(|invalid| !invalid.respellable || invalid.origin.place != edit.place),
        }
    }

    /// `CPU limit from 2 to 3`, for the pod as it was.
    pub fn describe(&self, pod: &Pod) -> String {
        fn resource<A: Amount>(side: &str, old: Option<A>, new: A, remark: &str) -> String {
            let old = old.map_or_else(|| "none".into(), A::to_quantity);
            [A::NOUN, " ", side, " from ", &old, " to ", &new.to_quantity(), remark].concat()
        }
        let name = self.origin(pod).map(Origin::to_string).unwrap_or_default();
        match self {
            Self::CpuLimit(limit) => {
                let demoted = pod.is_guaranteed() && pod.cpu.container().request != Some(*limit);
                let class =
                    if demoted { " (so the pod is Burstable, no longer Guaranteed)" } else { "" };
                resource("limit", pod.cpu.container().limit, *limit, class)
            }
            Self::CpuRequest(request) => {
                resource("request", pod.cpu.container().request, *request, "")
            }
            Self::MemoryLimit(limit) => resource("limit", pod.memory.container().limit, *limit, ""),
            Self::MemoryRequest(request) => {
                resource("request", pod.memory.container().request, *request, "")
            }
            Self::Cores(cores) => format!("{name} lowered to {}", cores.0),
            Self::Heap(heap) => format!("{name} lowered to {}", heap.to_spark()),
            Self::Respell(edit) => {
                format!("{name} respelled as {}", edit.value.as_deref().unwrap_or_default())
            }
        }
    }
}

fn set_limit<A: Amount>(allowance: &mut Allowance<A>, value: A) {
    let place = match &allowance.limit {
        Limit::Set(limit) => limit.origin.place.clone(),
        Limit::Absent(place) => place.clone(),
        Limit::Unknown => return,
    };
    let limit = Origin::new(Source::Repair, place).of(value);
    // The API server makes a missing request equal to the limit.
    allowance.request.get_or_insert_with(|| limit.clone());
    allowance.limit = Limit::Set(limit);
}
