//! Why a kubelet evicted a pod. It tells that only in a sentence.

use super::{Container, PodManifest};
use crate::amount::{Amount, Memory};
use crate::text;

pub const DISK: &str = "ephemeral-storage";

#[derive(Clone, Debug)]
pub struct Eviction {
    pub shortage: Shortage,
    /// The kubelet's own words, made printable.
    pub message: String,
    /// Of the Spark container.
    pub disk_request: Option<Memory>,
    pub disk_limit: Option<Memory>,
}

/// What ran out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shortage {
    /// The `ephemeral-storage` limit of the pod or its Spark container, or else of this `sidecar`.
    DiskLimit {
        limit: Memory,
        sidecar: Option<String>,
    },
    /// An emptyDir's `sizeLimit`.
    Volume {
        name: String,
        limit: Memory,
    },
    /// `used` is by the Spark container's own files and logs, without its volumes.
    NodeDisk {
        used: Option<Memory>,
    },
    NodeMemory,
    /// The node was under pressure already, and never started the pod.
    TurnedAway,
    Other,
}

impl PodManifest {
    /// `container` is the one that runs Spark.
    pub fn eviction(&self, container: &Container) -> Option<Eviction> {
        let message = self.status.eviction_message()?;
        let disk = container.resources.as_ref();
        Some(Eviction {
            shortage: Shortage::read(message, &container.name).unwrap_or(Shortage::Other),
            message: text::sentence(message).into(),
            disk_request: disk.and_then(|it| Memory::from_quantity(it.request(DISK)?)),
            disk_limit: disk.and_then(|it| Memory::from_quantity(it.limit(DISK)?)),
        })
    }
}

impl Shortage {
    fn read(message: &str, container: &str) -> Option<Self> {
        let word_after = |lead: &str| {
            let word = message.split_once(lead)?.1.split_whitespace().next()?;
            Some(word.trim_matches(['"', '.', ',']))
        };
        let size_after = |lead: &str| Memory::from_quantity(word_after(lead)?);
        // A name goes into a fix, which someone will paste.
        let name_after = |lead| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
            word_after(lead).filter(|name| name.len() < 64 && name.chars().all(is_plain))
        };

        if let Some(limit) = size_after("exceeds the total limit of containers ") {
            Some(Self::DiskLimit { limit, sidecar: None })
        } else if let Some(limit) = size_after("exceeded its local ephemeral storage limit ") {
            let sidecar = Some(name_after("Container ")?).filter(|&name| name != container);
            Some(Self::DiskLimit { limit, sidecar: sidecar.map(String::from) })
        } else if let Some(name) = name_after("Usage of EmptyDir volume ") {
            Some(Self::Volume { name: name.into(), limit: size_after("exceeds the limit ")? })
        } else if message.contains("The node had condition: ") {
            Some(Self::TurnedAway)
        } else {
            match word_after("The node was low on resource: ")? {
                "memory" => Some(Self::NodeMemory),
                DISK => Some(Self::NodeDisk {
                    used: size_after(&format!("Container {container} was using ")),
                }),
                _ => None,
            }
        }
    }
}
