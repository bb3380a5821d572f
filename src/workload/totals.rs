use super::{Allowance, Pod, Role, Scale, Workload};
use crate::amount::{Amount, Cores, Cpu, Memory};

/// An application at its largest. What cannot be known is `None`.
#[derive(Debug)]
pub struct Totals {
    pub executors: Option<u64>,
    pub executor_cores: Option<Cores>,
    pub executor_heap: Option<Memory>,
    /// What Kubernetes reserves for all of its pods, sidecars included.
    pub reserved_cpu: Option<Cpu>,
    pub reserved_memory: Option<Memory>,
}

impl Workload {
    pub fn totals(&self) -> Totals {
        let executors = self.executor_count();
        let executor = self.pod(Role::Executor);
        let cores = executor.and_then(|pod| pod.cores.as_ref());
        let heap = executor.and_then(|pod| pod.heap.as_ref());
        Totals {
            executors,
            executor_cores: match (executors.zip(cores), &self.scale) {
                (Some((count, cores)), _) => Some(Cores(cores.value.0.saturating_mul(count))),
                (None, Some(Scale::Cores(cap))) => Some(cap.value),
                (None, _) => None,
            },
            executor_heap: executors.zip(heap).map(|(count, heap)| heap.value.times(count)),
            reserved_cpu: self.reserved(|pod| &pod.cpu),
            reserved_memory: self.reserved(|pod| &pod.memory),
        }
    }

    fn reserved<A: Amount>(&self, allowance: fn(&Pod) -> &Allowance<A>) -> Option<A> {
        let amounts = self.scheduled_pods().map(|pod| {
            let count = if pod.role == Role::Driver { 1 } else { self.executor_count()? };
            allowance(pod).request.as_ref()?;
            Some(allowance(pod).whole_pod().request?.times(count))
        });
        amounts.collect::<Option<Vec<A>>>()?.into_iter().reduce(A::plus)
    }
}
