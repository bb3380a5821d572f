//! What the metrics API says of one pod.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::Quantities;
use super::capped::Capped;
use super::lenient::{Nullable, Text};
use crate::amount::{Amount, Cpu, Memory};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Sample {
    metadata: Name,
    timestamp: Text,
    window: Text,
    containers: Nullable<Capped<Container, 1000>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Name {
    namespace: Text,
    name: Text,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Container {
    name: Text,
    usage: Nullable<Quantities>,
}

impl Sample {
    pub fn namespace(&self) -> &str {
        &self.metadata.namespace
    }

    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// When it was taken, in whole seconds, and over how long its CPU use is a mean.
    pub fn time(&self) -> Option<(Timestamp, SignedDuration)> {
        let at: Timestamp = self.timestamp.parse().ok()?;
        Some((Timestamp::from_second(at.as_second()).ok()?, self.window.parse().ok()?))
    }

    /// Each one's name, CPU use and working set. `None` if any is missing, since that is not zero.
    pub fn containers(&self) -> Option<Vec<(&str, Cpu, Memory)>> {
        let read = self.containers.iter().map(|Container { name, usage }| {
            let (cpu, memory) = (usage.get(Cpu::KEY)?, usage.get(Memory::KEY)?);
            Some((&**name, Cpu::from_quantity(cpu)?, Memory::from_quantity(memory)?))
        });
        read.collect()
    }
}
