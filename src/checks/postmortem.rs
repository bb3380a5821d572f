//! What the checks that explain a death are given, and the fixes that they share.

use super::Finding;
use crate::amount::{Cores, Memory, bisect};
use crate::manifest::status::Certainty;
use crate::workload::{Edit, Fix, Pod, Role};

#[derive(Clone, Copy)]
pub struct Postmortem<'a> {
    /// With sparkfit's repairs, and without a rescue's growth.
    pub pod: &'a Pod,
    /// As its job asks for it, which is what a fix edits.
    pub asked: &'a Pod,
    /// The memory limit under which it died.
    pub limit: Option<Memory>,
    pub certainty: Certainty,
    /// Judges the job with a fix made, and says whether nothing is worse.
    pub allows: &'a dyn Fn(&Fix) -> bool,
}

impl Postmortem<'_> {
    /// The largest memory limit from `least` to `wanted` whose `fix` is allowed.
    pub(super) fn largest_limit(
        self,
        least: Memory,
        wanted: Memory,
        fix: impl Fn(Memory) -> Fix,
    ) -> Option<Memory> {
        if (self.allows)(&fix(wanted)) {
            return Some(wanted);
        }
        let holds = |mib| (self.allows)(&fix(Memory::mib(mib)));
        bisect::largest(least.round_up().whole_mib(), wanted.whole_mib(), holds).map(Memory::mib)
    }

    /// `fix`, with half of an executor's cores, which doubles what each task has of its memory.
    pub(super) fn with_fewer_tasks(self, fix: &[Edit]) -> Option<Fix> {
        let cores = self.pod.cores.as_ref().filter(|_| self.pod.role == Role::Executor)?;
        let half =
            Some(Cores(cores.value.0 / 2)).filter(|&half| half >= self.pod.fewest_cores())?;
        let fewer = [&[cores.set(half)], fix].concat();
        let Some(request) = &self.pod.cpu.request else { return Some(fewer).filter(self.allows) };
        let requesting = |cpu| [&fewer[..], &[request.set_quantity(cpu)]].concat();
        // The CPU request may fall with the cores. If a rule is against that, it is held where it is.
        if (self.allows)(&fewer) && (self.allows)(&requesting(request.value.min(half.cpu()))) {
            return Some(fewer);
        }
        Some(requesting(request.value)).filter(self.allows)
    }
}

/// For a death whose whole fix the rules do not allow.
pub(super) fn capped(finding: Finding, fix: Option<Fix>, wanted: Memory) -> Finding {
    finding
        .fix(fix.unwrap_or_default())
        .advise(format!("ask to be allowed a memory limit of {wanted}"))
}
