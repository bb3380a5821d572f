//! Caps on sums over a job's pods. Executors become fewer before any pod becomes smaller.

use super::task::{PodTask, Style};
use super::{cpu, memory};
use crate::amount::bisect::largest;
use crate::workload::{
    Amounts, Counted, Demand, Edit, Measure, Pod, Resource, Role, Scale, Total, Workload,
};

/// For a job that nothing caps, where no bound says how many fit.
const SUGGESTED_EXECUTORS: u64 = 10;

/// The demands, with a cap on each pod where the driver and one executor are over a total.
pub fn share_out(job: &Workload, demands: &[Demand], style: Style) -> Option<Vec<Demand>> {
    let mut all = demands.to_vec();
    for demand in demands {
        if let Demand::Total(total) = *demand {
            let counted = job.pods.iter().filter(|pod| match pod.role {
                Role::Driver | Role::Worker => total.counts_driver,
                Role::Executor => total.executors != Counted::None,
            });
            Sharing { demands: &mut all, measure: total.measure, style }
                .share(counted, total.most)?;
        }
    }
    Some(all)
}

struct Sharing<'a> {
    demands: &'a mut Vec<Demand>,
    measure: Measure,
    style: Style,
}

impl Sharing<'_> {
    /// The larger pod gives way, down to half of the total. Then the smaller one does.
    fn share<'p>(&mut self, pods: impl Iterator<Item = &'p Pod>, most: u64) -> Option<()> {
        let mut shares: Vec<(&Pod, u64)> =
            pods.map(|pod| Some((pod, self.share_of(pod)?))).collect::<Option<_>>()?;
        shares.sort_by_key(|&(_, share)| share);
        match shares[..] {
            [(smaller, low), (larger, high)] if low.saturating_add(high) > most => {
                let fair = (most / 2).max(most.saturating_sub(low));
                let cap = fair
                    .max(self.floor(larger, high))
                    .min(most.checked_sub(self.floor(smaller, low))?);
                let taken = self.cap(larger, cap)?;
                self.cap(smaller, most.checked_sub(taken)?).map(drop)
            }
            [(only, _)] => self.cap(only, most).map(drop),
            _ => Some(()),
        }
    }

    /// What is not known counts as nothing.
    fn share_of(&self, pod: &Pod) -> Option<u64> {
        let task = PodTask { pod, demands: self.demands, style: self.style };
        let amounts = match self.measure.resource() {
            Resource::Cpu => cpu::plan(task)?.amounts(pod.amounts()),
            Resource::Memory => memory::plan(task)?.amounts(pod.amounts()),
        };
        Some(self.measure.of(amounts).unwrap_or_default())
    }

    /// Returns the pod's share under that cap.
    fn cap(&mut self, pod: &Pod, most: u64) -> Option<u64> {
        if self.share_of(pod)? > most {
            self.demands.push(Demand::AtMost(pod.role, self.measure, most));
        }
        self.share_of(pod).filter(|&share| share <= most)
    }

    /// The smallest share that the pod's other demands allow.
    fn floor(&self, pod: &Pod, share: u64) -> u64 {
        let can_spare = |cut: u64| {
            let demands = &mut self.demands.clone();
            Sharing { demands, ..*self }.cap(pod, share - cut).is_some()
        };
        share - largest(0, share, can_spare).unwrap_or_default()
    }
}

/// The edit, if one is needed, that keeps the executors within every cap at these sizes.
pub fn cap_executors(
    job: &Workload,
    demands: &[Demand],
    sizes: &[(Role, Amounts)],
) -> Option<Vec<Edit>> {
    let size = |role| sizes.iter().find(|&&(of, _)| of == role).map(|&(_, amounts)| amounts);
    let (Some(scale), Some(executor)) = (&job.scale, size(Role::Executor)) else {
        return Some(Vec::new());
    };
    let caps = demands.iter().filter_map(|demand| match *demand {
        Demand::MostExecutors(most) => Some(most),
        Demand::Total(Total { measure, most, executors: Counted::All, .. }) => {
            let driver = size(Role::Driver).and_then(|driver| measure.of(driver));
            most.saturating_sub(driver.unwrap_or_default()).checked_div(measure.of(executor)?)
        }
        _ => None,
    });
    let cores_each = executor.cores.map_or(1, |cores| cores.0);
    let (count, in_cores) = match scale {
        Scale::Executors(count) => (Some(count.value), false),
        Scale::Cores(cores) => (Some(cores.value.0 / cores_each), true),
        Scale::Unbounded { in_cores, .. } => (None, *in_cores),
        Scale::Unknown => return Some(Vec::new()),
    };
    let cap = match (caps.min(), count) {
        (Some(0), _) => return None,
        (Some(cap), Some(count)) if cap < count => cap,
        (cap, None) if demands.contains(&Demand::CappedExecutors) => {
            cap.unwrap_or(SUGGESTED_EXECUTORS)
        }
        _ => return Some(Vec::new()),
    };
    let value = if in_cores { cap.saturating_mul(cores_each) } else { cap };
    Some(vec![scale.origin()?.place.set(value.to_string())])
}
