//! Changes to a job, in its submitter's terms.

use std::fmt;

use super::{Limit, Place, Pod, Sourced};
use crate::amount::{Amount, Cores, Cpu, Memory};

/// Writes a value at a place, or removes what is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub place: Place,
    pub value: Option<String>,
}

/// Edits that together clear a finding.
pub type Fix = Vec<Edit>;

impl Place {
    pub fn set(&self, value: impl Into<String>) -> Edit {
        Edit { place: self.clone(), value: Some(value.into()) }
    }

    pub fn remove(&self) -> Edit {
        Edit { place: self.clone(), value: None }
    }
}

impl<A: Amount> Sourced<A> {
    /// Writes a request or a limit.
    pub fn set_quantity(&self, amount: A) -> Edit {
        self.origin.place.set(amount.to_quantity())
    }
}

impl Sourced<Cores> {
    pub fn set(&self, cores: Cores) -> Edit {
        self.origin.place.set(cores.0.to_string())
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(value) = &self.value else {
            return write!(f, "remove {}", self.place.name());
        };
        match &self.place {
            // Unquoted, a shell would take `local[2]` for a pattern.
            Place::Conf(key) if value.contains('[') => write!(f, "--conf '{key}={value}'"),
            Place::Flag(flag) if value.contains('[') => write!(f, "{flag} '{value}'"),
            Place::Conf(key) => write!(f, "--conf {key}={value}"),
            Place::Flag(flag) => write!(f, "{flag} {value}"),
            Place::Env(name) => write!(f, "env {name}={value}"),
            Place::Field(path) => write!(f, "{path}: \"{value}\""),
            Place::Count(path) => write!(f, "{path}: {value}"),
            Place::Template(role, path) => {
                write!(f, "{path}: \"{value}\" in the {role} pod template")
            }
            Place::JvmFlag(flag, options) => write!(f, "{flag}{value} in {}", options.name()),
        }
    }
}

/// The edits as one line. Arguments can be pasted as they stand, so they come first.
pub fn spell(edits: &[Edit]) -> String {
    let (arguments, others): (Vec<&Edit>, _) = edits.iter().partition(|edit| {
        edit.value.is_some() && matches!(edit.place, Place::Conf(_) | Place::Flag(_))
    });
    let arguments =
        arguments.iter().map(ToString::to_string).reduce(|line, argument| line + " " + &argument);
    arguments
        .into_iter()
        .chain(others.iter().map(ToString::to_string))
        .collect::<Vec<_>>()
        .join(" and ")
}

impl Pod {
    pub fn set_cpu_limit(&self, cpu: Cpu) -> Option<Edit> {
        match (self.cpu.stated_limit(), &self.cpu.limit) {
            (Some(limit), _) => Some(limit.set_quantity(cpu)),
            (None, Limit::Absent(place)) => Some(place.set(cpu.to_quantity())),
            (None, _) => None,
        }
    }

    /// Gives the JVM this heap in a container with this limit.
    pub fn set_memory(&self, heap: Memory, limit: Memory) -> Fix {
        let mut edits = Fix::new();
        if let Some(current) = self.heap.as_ref().filter(|current| current.value != heap) {
            edits.push(current.origin.place.set(heap.to_spark()));
        }
        let Some(sizing) = self.sizing.as_ref().filter(|sizing| sizing.sets_limit) else {
            let current = self.memory.stated_limit().filter(|current| current.value != limit);
            edits.extend(current.map(|current| current.set_quantity(limit)));
            return edits;
        };
        edits.retain(|edit| edit.place != sizing.heap_place);
        edits.extend(sizing.set(heap, limit.minus(heap.round_up()).minus(sizing.extras)));
        edits
    }

    /// The largest heap that leaves Spark's overhead and the other memory within `limit`.
    pub fn heap_within(&self, limit: Memory) -> Option<Memory> {
        limit.minus(self.extras()).largest_heap()
    }
}
