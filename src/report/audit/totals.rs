//! Jobs added up by namespace, or by a label of it. A job counts once, however often it was seen.

use std::collections::BTreeMap;

use super::{Audit, Entry, Reserved, Source};
use crate::amount::{Amount, Memory};
use crate::decision::Outcome;

#[derive(Clone, Copy, Default)]
pub struct Total {
    pub jobs: u64,
    pub refused: u64,
    pub repaired: u64,
    pub warned: u64,
    pub oom_kills: u64,
    /// With each job at its largest.
    pub reserved: Reserved,
}

impl Audit {
    pub(super) fn totals(&self) -> BTreeMap<&str, Total> {
        let mut totals: BTreeMap<&str, Total> = BTreeMap::new();
        for job in self.jobs() {
            totals.entry(&job[0].group).or_default().add(job);
        }
        totals
    }

    pub(super) fn total(&self) -> Total {
        let mut total = Total::default();
        self.jobs().for_each(|job| total.add(job));
        total
    }

    fn jobs(&self) -> impl Iterator<Item = &[Entry]> {
        self.entries.chunk_by(|a, b| (&a.namespace, &a.job) == (&b.namespace, &b.job))
    }
}

impl Total {
    fn add(&mut self, job: &[Entry]) {
        self.jobs += 1;
        match job.iter().filter_map(Entry::prospect).min() {
            Some(Outcome::Refused) => self.refused += 1,
            Some(Outcome::Repaired | Outcome::RepairedLater) => self.repaired += 1,
            Some(Outcome::Warned) => self.warned += 1,
            _ => {}
        }

        // Applications that run side by side add up. Its object and its record describe the same pods.
        let (mut running, mut largest) = (Reserved::default(), Reserved::default());
        for entry in job {
            if let Source::Pods(_) = entry.source {
                running = running.plus(entry.reserved);
            }
            let recorded = entry.history.as_ref().map(|history| history.reserved);
            largest = largest.max(entry.reserved).max(recorded.unwrap_or_default());
        }
        self.reserved = self.reserved.plus(running.max(largest));
        let kills = |count: fn(&Entry) -> u64| job.iter().map(count).sum::<u64>();
        self.oom_kills += kills(Entry::killed_pods).max(kills(Entry::recorded_kills));
    }

    pub fn admitted(&self) -> u64 {
        self.jobs - self.refused - self.repaired - self.warned
    }

    pub fn cpus(&self) -> String {
        self.reserved.cpu.decimal().to_string()
    }

    /// To a tenth of its unit, since nobody compares teams by the MiB.
    pub fn memory(&self) -> String {
        let gib = Memory::mib(1024).units();
        let bytes = self.reserved.memory.units();
        let (size, unit) = if bytes < gib * 1024 { (gib, "GiB") } else { (gib * 1024, "TiB") };
        let tenths = bytes.saturating_add(size / 20) / (size / 10);
        format!("{}.{} {unit}", tenths / 10, tenths % 10)
    }
}
