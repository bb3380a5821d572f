use crate::amount::{Amount, Memory};
use crate::workload::Pod;

/// The memory that pods hold, as a quota counts it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Held {
    pub requests: Memory,
    pub limits: Memory,
}

impl Held {
    pub fn by(pod: &Pod) -> Self {
        let whole = pod.memory.whole_pod();
        Self {
            requests: whole.request.unwrap_or_default(),
            limits: whole.limit.unwrap_or_default(),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            requests: self.requests.plus(other.requests),
            limits: self.limits.plus(other.limits),
        }
    }

    pub fn times(self, count: u32) -> Self {
        Self {
            requests: self.requests.times(count.into()),
            limits: self.limits.times(count.into()),
        }
    }

    pub fn max(self, other: Self) -> Self {
        Self { requests: self.requests.max(other.requests), limits: self.limits.max(other.limits) }
    }

    pub fn minus(self, other: Self) -> Self {
        Self {
            requests: self.requests.minus(other.requests),
            limits: self.limits.minus(other.limits),
        }
    }
}
