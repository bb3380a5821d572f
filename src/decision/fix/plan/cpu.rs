//! One pod's cores, CPU request and CPU limit.

use super::task::{PodTask, Range, Style};
use crate::amount::{Amount, Cores, Cpu, Ratio};
use crate::workload::{Amounts, Demand, Fix, Limit, Measure, Pair, Place, Pod, Resource, Source};

/// What is not known stays `None`.
#[derive(Clone, Copy)]
pub struct Plan {
    cores: Option<Cores>,
    request: Option<Cpu>,
    limit: Option<Cpu>,
}

/// What the demands allow.
struct Allowed {
    cores: Range<Cores>,
    request: Range<Cpu>,
    limit: Range<Cpu>,
    needs_limit: bool,
    /// The cores for each CPU of the limit, and whether they may not be rounded up.
    per_cpu: Option<(Ratio, bool)>,
    /// Each cap on the limit over the request, and the sidecars that count towards it.
    ratios: Vec<(Ratio, Pair<u64>)>,
}

pub fn plan(task: PodTask) -> Option<Plan> {
    let pod = task.pod;
    let mut plan = Plan {
        cores: pod.cores.as_ref().map(|cores| cores.value),
        request: pod.cpu.container().request,
        limit: pod.cpu.stated_limit().map(|limit| limit.value),
    };
    if task.about(Resource::Cpu).next().is_none() {
        return Some(plan);
    }
    let allowed = Allowed::new(task);
    if let Some(cores) = &mut plan.cores {
        *cores = allowed.cores.nearest(*cores)?;
    }
    plan.choose_limit(pod, &allowed, task.style)?;
    plan.fit_cores(&allowed)?;
    plan.fit_request(pod, &allowed)?;
    plan.fit_ratios(&allowed, task.style)?;
    Some(plan)
}

impl Allowed {
    fn new(task: PodTask) -> Self {
        let pod = task.pod;
        let cores = task.range::<Cpu>(Measure::Cores);
        let fewest =
            if task.style == Style::SmallerTasks { Cores::ONE } else { pod.fewest_cores() };
        let request =
            task.range::<Cpu>(Measure::Request(Resource::Cpu)).at_least(Cpu::from_units(1));
        let mut allowed = Self {
            cores: Range {
                least: cores.least.whole_above().max(fewest),
                most: cores.most.whole_below(),
            },
            request,
            limit: task.range(Measure::Limit(Resource::Cpu)).at_least(request.least),
            needs_limit: false,
            per_cpu: None,
            ratios: Vec::new(),
        };
        if let (Limit::Set(_), Some(of_pod)) = (&pod.cpu.limit, &pod.cpu.pod_limit) {
            allowed.limit = allowed.limit.at_most(of_pod.value);
        }
        for demand in task.about(Resource::Cpu) {
            match *demand {
                Demand::HasCpuLimit(_) => allowed.needs_limit = true,
                Demand::CoresInLimit { per_cpu, exact, .. } => {
                    allowed.per_cpu =
                        Some((per_cpu, exact || allowed.per_cpu.is_some_and(|(_, exact)| exact)));
                }
                Demand::LimitNearRequest { ratio, sidecars, .. } => {
                    allowed.limit = allowed.limit.at_most(sidecars.most_limit(ratio, request.most));
                    allowed.ratios.push((ratio, sidecars));
                }
                _ => {}
            }
        }
        allowed
    }

    fn holds(&self, cores: Cores, limit: Cpu) -> bool {
        match self.per_cpu {
            Some((per_cpu, true)) => cores.cpu() <= per_cpu.multiply(limit),
            Some((per_cpu, false)) => {
                cores <= per_cpu.multiply(limit).whole_above().max(Cores::ONE)
            }
            None => true,
        }
    }

    /// The limit under which these cores are never throttled.
    fn full_limit(&self, cores: Cores) -> Cpu {
        self.per_cpu.map_or(Ratio::ONE, |(per_cpu, _)| per_cpu).divide(cores.cpu())
    }
}

impl Plan {
    fn choose_limit(&mut self, pod: &Pod, allowed: &Allowed, style: Style) -> Option<()> {
        let request = self.wanted_request(pod).map(|request| request.min(allowed.request.most));
        let for_cores = self.cores.map(|cores| allowed.full_limit(cores));
        let wanted = match self.limit {
            None if allowed.needs_limit => for_cores.max(request).unwrap_or(Cores::ONE.cpu()),
            None => return Some(()),
            Some(limit) if style == Style::WithinLimits && limit.units() > 0 => limit,
            Some(limit) if self.cores.is_none_or(|cores| allowed.holds(cores, limit)) => {
                limit.max(request.unwrap_or_default())
            }
            Some(limit) => limit.max(for_cores.max(request).unwrap_or_default()),
        };
        self.limit = Some(allowed.limit.nearest(wanted)?);
        Some(())
    }

    /// Lowers the cores to the limit, and raises the limit where they may go no lower.
    fn fit_cores(&mut self, allowed: &Allowed) -> Option<()> {
        let (Some(cores), Some(limit), Some((per_cpu, _))) =
            (&mut self.cores, &mut self.limit, allowed.per_cpu)
        else {
            return Some(());
        };
        if !allowed.holds(*cores, *limit) {
            *cores = allowed.cores.nearest(per_cpu.multiply(*limit).whole_below())?;
        }
        if !allowed.holds(*cores, *limit) {
            *limit = allowed.limit.nearest(allowed.full_limit(*cores))?;
        }
        allowed.holds(*cores, *limit).then_some(())
    }

    fn fit_request(&mut self, pod: &Pod, allowed: &Allowed) -> Option<()> {
        let range = self.limit.map_or(allowed.request, |limit| allowed.request.at_most(limit));
        // Where Spark takes the request from the cores, fewer cores are the one change that it needs.
        let fewer = range.most.whole_below();
        if pod.request_follows_cores()
            && self.cores > Some(fewer)
            && fewer >= allowed.cores.least
            && fewer.cpu() >= range.least
        {
            self.cores = Some(fewer);
        }
        if let Some(wanted) = self.wanted_request(pod) {
            self.request = Some(range.nearest(wanted)?);
        }
        Some(())
    }

    /// Lowers a limit that the cores do not need, and otherwise raises the request.
    fn fit_ratios(&mut self, allowed: &Allowed, style: Style) -> Option<()> {
        let (Some(request), Some(limit)) = (&mut self.request, &mut self.limit) else {
            return Some(());
        };
        let needed = self.cores.map_or(*limit, |cores| allowed.full_limit(cores));
        for &(ratio, sidecars) in &allowed.ratios {
            let most = sidecars.most_limit(ratio, *request);
            if *limit > most && style == Style::WithinLimits && most >= needed.max(*request) {
                *limit = most;
            } else if *limit > most {
                *request = sidecars.least_request(ratio, *limit);
            }
        }
        (request <= limit).then_some(())
    }

    /// The request that the pod has if it is not set anew.
    fn wanted_request(&self, pod: &Pod) -> Option<Cpu> {
        if pod.request_follows_cores() {
            self.cores.map(Cores::cpu)
        } else {
            pod.cpu.container().request
        }
    }

    pub fn amounts(self, rest: Amounts) -> Amounts {
        Amounts { cores: self.cores, cpu_request: self.request, cpu_limit: self.limit, ..rest }
    }

    pub fn edits(self, pod: &Pod) -> Fix {
        let mut edits = Fix::new();
        if let Some((old, cores)) = pod.cores.as_ref().zip(self.cores)
            && old.value != cores
        {
            edits.push(old.set(cores));
        }
        if let Some((old, request)) = pod.cpu.request.as_ref().zip(self.request)
            && self.wanted_request(pod) != Some(request)
        {
            // The pod does not show whether its request came from its cores, so both are set.
            if let Source::CoresOrPlace(cores) = old.origin.source
                && old.value > request.max(Cores::ONE.cpu())
            {
                edits.push(
                    Place::conf(cores).set(request.whole_below().max(Cores::ONE).0.to_string()),
                );
            }
            edits.push(old.set_quantity(request));
        }
        if self.limit != pod.cpu.stated_limit().map(|limit| limit.value) {
            edits.extend(self.limit.and_then(|limit| pod.set_cpu_limit(limit)));
        }
        edits
    }
}
