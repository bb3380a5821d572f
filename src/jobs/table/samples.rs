//! How the metrics API's samples add up to a run's use.

use std::collections::{BTreeMap, HashMap};

use compact_str::CompactString;
use jiff::{SignedDuration, Timestamp};

use super::application::Application;
use super::row::PodRow;
use super::{Key, PodId, Table};
use crate::amount::{Amount, Cpu, Memory};
use crate::jobs::name::NameHash;
use crate::jobs::sample::PodReading;
use crate::jobs::{Hours, Peaks, Sample, Usage};
use crate::workload::Amounts;

/// Of a sample, either way, since a node's clock may be off.
const MAX_AGE: SignedDuration = SignedDuration::from_mins(10);

/// One list of the metrics API.
pub struct Round {
    at: Timestamp,
    interval: SignedDuration,
    /// What it has added, by namespace.
    pub used: HashMap<CompactString, Hours>,
    /// The pods by name.
    pods: HashMap<NameHash, PodId>,
}

/// What this replica has measured of a run.
pub(super) struct Measurements {
    /// What another had measured before it.
    earlier: Usage,
    first: Timestamp,
    own: Usage,
    driver: Spread,
    executors: Spread,
}

/// How often a role's containers used how much CPU.
#[derive(Default)]
struct Spread {
    /// By millicores, rounded up to four binary digits.
    counts: BTreeMap<u32, u32>,
    /// The last round in which any was measured.
    round: Timestamp,
}

impl Table {
    pub fn begin_round(&self, at: Timestamp, interval: SignedDuration) -> Round {
        let executors = self.applications.values().flat_map(|it| &it.executors);
        let executors = executors.map(|(id, row)| (id, &**row));
        let drivers =
            self.drivers.iter().filter_map(|(id, driver)| Some((id, driver.row.as_ref()?)));
        let live = executors.chain(drivers).filter(|(_, row)| row.is_live);
        Round {
            at,
            interval,
            used: HashMap::new(),
            pods: live.map(|(&id, row)| (row.name, id)).collect(),
        }
    }

    /// A sample that is old, repeated or of another pod adds nothing.
    pub fn add_samples(&mut self, round: &mut Round, samples: &[Sample]) {
        for reading in samples.iter().flat_map(|sample| &sample.0) {
            self.add_reading(round, reading);
        }
    }

    fn add_reading(&mut self, round: &mut Round, reading: &PodReading) -> Option<()> {
        let &PodReading { pod, at, window, ref containers } = reading;
        let id = *round.pods.get(&pod).filter(|_| round.at.duration_since(at).abs() <= MAX_AGE)?;
        let (key, row) = self.measured_pod(id)?;
        let &(_, cpu, memory) = containers.iter().find(|it| it.0 == row.container)?;
        let row = *row;

        let application = self.applications.get(&key)?;
        let stored = application
            .measured
            .as_ref()
            .map(|it| &it.earlier)
            .or(application.run.usage.as_deref());
        let counted_until = row.sampled.or(stored.map(|usage| usage.until));
        // A pod of the same name may have come before this one.
        if Some(at) <= counted_until || at < application.run.started {
            return None;
        }
        self.measured_pod(id)?.1.sampled = Some(at);
        let application = self.applications.get_mut(&key)?;

        // A sample stands for the time since the last one, unless some were missed.
        let since_last = counted_until.map(|last| at.duration_since(last));
        let window = window.clamp(SignedDuration::ZERO, MAX_AGE);
        let time = since_last.filter(|&it| it / 2 <= round.interval.max(window)).unwrap_or(window);
        let used = containers
            .iter()
            .fold(Hours::default(), |sum, it| sum.plus(Hours::of(it.1, it.2, time)));
        let sum = round.used.entry(application.namespace.clone()).or_default();
        *sum = sum.plus(used);

        let size = application.declared_size(&row);
        let earlier = application.run.usage.as_deref();
        let measured =
            application.measured.get_or_insert_with(|| Measurements::new(earlier, at).into());
        let own = &mut measured.own;
        (own.until, measured.first) = (own.until.max(at), measured.first.min(at));
        (own.used, own.requested) =
            (own.used.plus(used), own.requested.plus(row.requested_for(time)));
        let (peaks, spread) = match row.profile {
            None => (&mut own.driver, &mut measured.driver),
            Some(0) => (&mut own.executor, &mut measured.executors),
            Some(_) => return Some(()),
        };
        let peaks = peaks.get_or_insert_default();
        (peaks.size, peaks.memory) = (size, peaks.memory.max(memory));
        if spread.add(cpu, round.at) {
            peaks.samples = peaks.samples.saturating_add(1);
            peaks.seconds = peaks.seconds.saturating_add(time.as_secs().try_into().unwrap_or(0));
        }
        Some(())
    }

    fn measured_pod(&mut self, id: PodId) -> Option<(Key, &mut PodRow)> {
        if let Some(&key) = self.executors.get(&id) {
            return Some((key, self.applications.get_mut(&key)?.executors.get_mut(&id)?));
        }
        let driver = self.drivers.get_mut(&id)?;
        Some((*driver.applications.first()?, driver.row.as_mut()?))
    }
}

impl Application {
    fn declared_size(&self, row: &PodRow) -> Amounts {
        let of_driver = Amounts {
            cpu_request: Some(row.cpu),
            memory_request: Some(row.held.requests),
            memory_limit: Some(row.limit).filter(|&limit| limit > Memory::default()),
            ..Amounts::default()
        };
        row.profile.map_or(of_driver, |profile| self.precedent(profile).unwrap_or_default().given)
    }
}

impl Measurements {
    fn new(earlier: Option<&Usage>, first: Timestamp) -> Self {
        let earlier = earlier.cloned().unwrap_or_default();
        Self {
            earlier,
            first,
            own: Usage::default(),
            driver: Spread::default(),
            executors: Spread::default(),
        }
    }

    pub fn usage(&self) -> Usage {
        let with_cpu = |peaks: Option<Peaks>, spread: &Spread| {
            Some(Peaks { cpu: spread.ninetieth(), ..peaks? })
        };
        let (driver, executor) =
            (with_cpu(self.own.driver, &self.driver), with_cpu(self.own.executor, &self.executors));
        self.earlier.then(&Usage { driver, executor, ..self.own })
    }

    /// `None` if another replica has measured the run since, and so has carried on from this.
    pub fn after(mut self: Box<Self>, stored: &Usage) -> Option<Box<Self>> {
        if stored.until < self.first {
            self.earlier.merge(stored);
        }
        (stored.until <= self.own.until).then_some(self)
    }
}

impl Spread {
    /// Says whether it is the first of its round.
    fn add(&mut self, cpu: Cpu, round: Timestamp) -> bool {
        let millicores = u32::try_from(cpu.units()).unwrap_or(u32::MAX).clamp(1, u32::MAX / 2);
        let step = 1 << millicores.ilog2().saturating_sub(3);
        let count = self.counts.entry(millicores.next_multiple_of(step)).or_default();
        *count = count.saturating_add(1);
        std::mem::replace(&mut self.round, round) != round
    }

    fn ninetieth(&self) -> Cpu {
        let all: u64 = self.counts.values().copied().map(u64::from).sum();
        let mut below = 0;
        let reached = self.counts.iter().find(|&(_, &count)| {
            below += u64::from(count);
            below * 10 >= all * 9
        });
        Cpu::from_units(reached.map_or(0, |(&millicores, _)| millicores.into()))
    }
}
