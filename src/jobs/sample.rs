//! What the metrics API says of one pod. All are listed at once, so each is kept small.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::name::NameHash;
use crate::amount::{Amount, Cpu, Memory};
use crate::manifest::Quantities;
use crate::manifest::capped::Capped;
use crate::manifest::lenient::{Nullable, Text};

/// Empty if any part of it is missing, since that is not zero.
#[derive(Deserialize)]
#[serde(from = "PodMetrics")]
pub struct Sample(pub(super) Option<PodReading>);

pub(super) struct PodReading {
    pub pod: NameHash,
    /// In whole seconds.
    pub at: Timestamp,
    /// Its CPU use is the mean over this time.
    pub window: SignedDuration,
    /// Each one's name, CPU use and working set.
    pub containers: Box<[(NameHash, Cpu, Memory)]>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodMetrics {
    metadata: Names,
    timestamp: Text,
    window: Text,
    containers: Nullable<Capped<ContainerMetrics, 1000>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Names {
    namespace: Text,
    name: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerMetrics {
    name: Text,
    usage: Nullable<Quantities>,
}

impl From<PodMetrics> for Sample {
    fn from(listed: PodMetrics) -> Self {
        Self(listed.read())
    }
}

impl PodMetrics {
    fn read(&self) -> Option<PodReading> {
        let containers = self.containers.iter().map(|ContainerMetrics { name, usage }| {
            let cpu = Cpu::from_quantity(usage.get(Cpu::KEY)?)?;
            Some((NameHash::of(&[name]), cpu, Memory::from_quantity(usage.get(Memory::KEY)?)?))
        });
        let at: Timestamp = self.timestamp.parse().ok()?;
        Some(PodReading {
            pod: NameHash::of(&[&self.metadata.namespace, &self.metadata.name]),
            at: Timestamp::from_second(at.as_second()).ok()?,
            window: self.window.parse().ok()?,
            containers: containers.collect::<Option<_>>()?,
        })
    }
}
