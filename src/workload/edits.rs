//! Changes to a job, in its submitter's terms.

use std::fmt;

use super::{Limit, Overhead, Place, Pod, Sourced};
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
            Place::Addition(place) => write!(f, "raise {} by {value}", place.name()),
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

    /// Gives the container this limit, and the JVM this heap if one is given.
    pub fn set_memory(&self, heap: Option<Memory>, limit: Memory) -> Fix {
        let changed = self.heap.as_ref().zip(heap).filter(|(old, new)| old.value != *new);
        let mut edits =
            Fix::from_iter(changed.map(|(old, new)| old.origin.place.set(new.to_spark())));
        let stated = self.memory.stated_limit();
        let Some(sizing) = self.sizing.as_ref().filter(|sizing| sizing.sets_limit) else {
            edits
                .extend(stated.filter(|old| old.value != limit).map(|old| old.set_quantity(limit)));
            return edits;
        };
        if let Some(heap) = heap.filter(|_| !self.hides_overhead()) {
            edits.retain(|edit| edit.place != sizing.heap_place);
            edits.extend(sizing.set(heap, limit.minus(heap.round_up()).minus(sizing.extras)));
            return edits;
        }
        let sized = changed.filter(|(old, _)| old.origin.place == sizing.heap_place);
        let (old, new) = sized.map(|(old, new)| (old.value, new)).unwrap_or_default();
        let more =
            limit.plus(old).minus(new).minus(stated.map_or(limit, |it| it.value)).round_down();
        let place = Place::Addition(sizing.overhead_place.clone().into());
        edits.extend((more.units() > 0).then(|| place.set(more.to_spark())));
        edits
    }

    /// A built pod shows only the sum of its overhead, off-heap and PySpark memory. Where that is
    /// one of Spark's default overheads, it is taken for just that.
    pub fn hides_overhead(&self) -> bool {
        self.sizing.as_ref().is_some_and(|sizing| {
            let by_default = |rule: Overhead| Some(sizing.heap?.plus(rule.of(sizing.heap?)?));
            matches!(sizing.overhead, Overhead::Unknown)
                && !Overhead::defaults().map(by_default).contains(&self.memory.container().limit)
        })
    }

    /// Spark makes the request equal to the limit, so on a pod of Kubeflow's a difference means that
    /// the limit is the application's `memoryLimit`, which Spark's settings do not move.
    pub fn recognize_memory_limit(&mut self) {
        if let (Some(sizing), Some(request), Limit::Set(limit)) =
            (&mut self.sizing, &self.memory.request, &mut self.memory.limit)
            && self.launched_by_kubeflow
            && request.value != limit.value
        {
            sizing.sets_limit = false;
            limit
                .origin
                .override_at(Place::Field(format!("spec.{}.memoryLimit", self.role).into()));
        }
    }

    /// The largest heap that leaves Spark's overhead and the other memory within `limit`.
    pub fn heap_within(&self, limit: Memory) -> Option<Memory> {
        limit.minus(self.extras()).largest_heap()
    }
}
