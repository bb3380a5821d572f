//! A policy's bounds one by one, so that another policy can replace some and leave the rest.

use std::fmt;

use super::scalars::CheckId;
use super::{Action, Mode, PolicySpec};
use crate::amount::{Amount, Memory};
use crate::checks::Bound;
use crate::workload::Role;

/// Where a bound is written. It displays as `executor.maxCores`.
#[derive(Clone, Copy)]
pub(super) struct Field {
    /// `None` for the application.
    pub role: Option<Role>,
    pub bound: Bound,
}

impl Field {
    pub fn all() -> impl Iterator<Item = Self> {
        let of_pod = |role| {
            [Bound::MinCores, Bound::MaxCores, Bound::MinMemory, Bound::MaxMemory]
                .map(|bound| Self { role: Some(role), bound })
        };
        let of_application = [Bound::MaxExecutors, Bound::MaxCores, Bound::MaxMemory]
            .map(|bound| Self { role: None, bound });
        [Role::Driver, Role::Executor].into_iter().flat_map(of_pod).chain(of_application)
    }

    /// For a minimum, the maximum of the same amount.
    pub fn ceiling(self) -> Option<Self> {
        match self.bound {
            Bound::MinCores => Some(Self { bound: Bound::MaxCores, ..self }),
            Bound::MinMemory => Some(Self { bound: Bound::MaxMemory, ..self }),
            Bound::MaxCores | Bound::MaxMemory | Bound::MaxExecutors => None,
        }
    }

    /// Whether `value` rules out more than `other` does.
    pub fn is_tighter(self, value: u64, other: u64) -> bool {
        if self.ceiling().is_some() { value > other } else { value < other }
    }

    pub fn show(self, value: u64) -> String {
        match self.bound {
            Bound::MinMemory | Bound::MaxMemory => Memory::from_units(value).to_string(),
            Bound::MinCores | Bound::MaxCores | Bound::MaxExecutors => value.to_string(),
        }
    }

    fn check(self) -> CheckId {
        CheckId(if self.role.is_some() { "pod-out-of-bounds" } else { "application-too-large" })
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.role.map_or("application", Role::name), self.bound)
    }
}

impl PolicySpec {
    /// A count, or bytes.
    pub(super) fn stated(&self, field: Field) -> Option<u64> {
        let pod =
            field.role.map(|role| if role == Role::Driver { self.driver } else { self.executor });
        let (count, size) = match (pod, field.bound) {
            (Some(pod), Bound::MinCores) => (pod.min_cores, None),
            (Some(pod), Bound::MaxCores) => (pod.max_cores, None),
            (Some(pod), Bound::MinMemory) => (None, pod.min_memory),
            (Some(pod), Bound::MaxMemory) => (None, pod.max_memory),
            (None, Bound::MaxExecutors) => (self.application.max_executors, None),
            (None, Bound::MaxCores) => (self.application.max_cores, None),
            (None, Bound::MaxMemory) => (None, self.application.max_memory),
            _ => (None, None),
        };
        count.map(u64::from).or(size.map(|size| size.0.units()))
    }

    /// The action for checks that refuse by default.
    pub(super) fn general_action(&self, mode: Mode) -> Option<Action> {
        match self.action {
            Some(Action::Warn) if mode == Mode::Rehearse => Some(Action::Enforce),
            action => action,
        }
    }

    /// What breaking this policy's bound leads to, before `Mode::Warn` caps it.
    pub(super) fn action_on(&self, field: Field, mode: Mode) -> Action {
        let stated = self.checks.get(&field.check()).copied();
        stated.or(self.general_action(mode)).unwrap_or(Action::Enforce)
    }

    /// The bound, unless breaking it only warns or is ignored.
    pub(super) fn enforced(&self, field: Field, mode: Mode) -> Option<u64> {
        if self.action_on(field, mode).blocks() { self.stated(field) } else { None }
    }
}
