//! What differs between versions of Spark, and how sure a job's version is.

use std::fmt;
use std::str::FromStr;

/// A Spark release line whose way of building pods is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u8, u8);

/// Newest first.
const KNOWN: [Version; 10] = [
    Version(4, 3),
    Version(4, 2),
    Version(4, 1),
    Version(4, 0),
    Version(3, 5),
    Version(3, 4),
    Version(3, 3),
    Version(3, 2),
    Version(3, 1),
    Version(3, 0),
];

impl Version {
    pub const NEWEST: Self = KNOWN[0];
    pub const LAST_WITH_MESOS: Self = Self(3, 5);

    pub fn sizes_pods_for_off_heap(self) -> bool {
        self >= Self(3, 1)
    }

    /// Before 3.1, an executor's JVM gets the setting as it was written.
    pub fn respells_executor_heap(self) -> bool {
        self >= Self(3, 1)
    }

    pub fn has_role_overhead_factor(self) -> bool {
        self >= Self(3, 3)
    }

    pub fn has_min_overhead(self) -> bool {
        self >= Self(4, 0)
    }

    pub(super) fn checks_executors_default_options(self) -> bool {
        self >= Self(4, 0)
    }

    /// Before 4.3, the launcher rejects a driver's JVM options for `Xmx` anywhere in them.
    pub(super) fn splits_driver_options(self) -> bool {
        self >= Self(4, 3)
    }

    pub fn has_mesos(self) -> bool {
        self <= Self::LAST_WITH_MESOS
    }

    pub fn has_iec_sizes(self) -> bool {
        self >= Self(4, 2)
    }

    pub fn has_recovery_mode(self) -> bool {
        self >= Self(4, 2)
    }

    pub fn has_fractional_task_cpus(self) -> bool {
        self >= Self(4, 3)
    }
}

/// An operator that builds the driver's pod with a Spark of its own, whatever the image holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Kubeflow,
    Apache,
}

impl Operator {
    /// The oldest Spark that its current releases hold.
    pub(super) fn oldest_spark(self) -> Version {
        match self {
            Self::Kubeflow => Version(3, 5),
            Self::Apache => Version(4, 2),
        }
    }
}

/// The versions that a job may run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Versions {
    Certain(Version),
    /// Any of them, and this one most likely.
    InDoubt(Version),
}

impl Versions {
    /// The stated version is the submitter's, but the image's Spark builds the executors. So a
    /// version is certain only if it is stated and the image's tag does not name another. A tag may
    /// be the application's own version, so it raises a doubt and never overrules.
    pub fn of(stated: Option<&str>, image: Option<&str>) -> Self {
        let stated = stated.and_then(|text| text.parse().ok());
        let image = image.and_then(|image| image.split('@').next()?.rsplit('/').next());
        let tagged = image.and_then(|image| {
            let (name, tag) = image.split_once(':')?;
            Some((name, tag.parse::<Version>().ok()?))
        });
        match (stated, tagged) {
            (Some(stated), Some((_, tagged))) if tagged != stated => Self::InDoubt(stated),
            (Some(stated), _) => Self::Certain(stated),
            (None, Some((name, tagged))) if name.contains("spark") => Self::InDoubt(tagged),
            (None, _) => Self::InDoubt(Version::NEWEST),
        }
    }

    pub fn doubted(self) -> Self {
        Self::InDoubt(self.likeliest())
    }

    pub fn likeliest(self) -> Version {
        let (Self::Certain(version) | Self::InDoubt(version)) = self;
        version
    }

    pub fn others(self) -> impl Iterator<Item = Version> {
        KNOWN
            .into_iter()
            .filter(move |&other| matches!(self, Self::InDoubt(likeliest) if other != likeliest))
    }
}

impl FromStr for Version {
    type Err = String;

    /// Reads `3.5`, `3.5.1` and `v3.5.1-amzn-0` alike.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut numbers =
            text.trim_start_matches('v').split(['.', '-', '_']).map(|part| part.parse().ok());
        let version = numbers.next().flatten().zip(numbers.next().flatten());
        version
            .map(|(major, minor)| Self(major, minor))
            .filter(|version| KNOWN.contains(version))
            .ok_or_else(|| format!("expected a version from 3.0 to {}", Self::NEWEST))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_certain_only_when_stated_and_not_contradicted() {
        use Versions::{Certain, InDoubt};
        assert_eq!(
            Versions::of(Some("3.5.1"), Some("host:4.1/etl:latest")),
            Certain(Version(3, 5))
        );
        assert_eq!(Versions::of(Some("3.5.1"), Some("spark:3.5.0-java17")), Certain(Version(3, 5)));
        assert_eq!(Versions::of(Some("3.5.1"), Some("spark:v4.0.1")), InDoubt(Version(3, 5)));
        assert_eq!(Versions::of(None, Some("etl:3.0.7")), InDoubt(Version::NEWEST));
        assert_eq!(Versions::of(None, Some("spark:3.2.3")), InDoubt(Version(3, 2)));
        assert_eq!(Versions::of(Some("5.0.0"), None), InDoubt(Version::NEWEST));
    }
}
