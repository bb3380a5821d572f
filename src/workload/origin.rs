use std::borrow::Cow;
use std::fmt;

use super::Role;
use crate::amount::Memory;

/// A value and where it came from. It displays as `2 CPUs (spark.kubernetes.executor.limit.cores)`.
#[derive(Clone, Debug)]
pub struct Sourced<T> {
    pub value: T,
    pub origin: Origin,
}

impl<T> Sourced<T> {
    /// Replaces a known value with another, if there is one, and keeps its origin.
    pub fn update(known: &mut Option<Self>, value: impl Into<Option<T>>) {
        if let Some((known, value)) = known.as_mut().zip(value.into()) {
            known.value = value;
        }
    }
}

impl<T: fmt::Display> fmt::Display for Sourced<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.value, self.origin)
    }
}

/// Where a value came from, and where to write another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub source: Source,
    /// Where to write another value. A LimitRange's default, for one, is overridden by a setting.
    pub place: Place,
    pub carrier: Carrier,
}

/// Why a value is what it is. "The place" is that of its [`Origin`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// It is written at the place.
    Stated,
    /// It is written here, and what is written at the place would win.
    StatedAt(Place),
    /// Nothing is written at the place, so Spark's default applies.
    SparkDefault,
    /// An operator works it out from this field, or from the field's default.
    Operator {
        field: Place,
        is_stated: bool,
    },
    /// Nothing is written at the place, and Spark has no default.
    Omitted,
    /// The default of this LimitRange, or of one that is not known by name.
    LimitRange(Option<String>),
    /// A CPU request that Spark takes from these cores.
    Cores(Box<Origin>),
    /// A built pod's CPU request. The pod does not show whether the place or this setting gave it.
    CoresOrPlace(&'static str),
    /// A built pod's CPU limit. The pod does not show whether the place or a template gave it.
    PlaceOrTemplate,
    /// The container's memory, as Spark adds it up. The place is the overhead's.
    MemorySum {
        heap: Place,
        overhead: Memory,
        overhead_is_stated: bool,
        has_extras: bool,
    },
    /// Dynamic allocation is on, and its maximum at the place is not set.
    NoDynamicMaximum,
    /// The cap on cores at the place is not set.
    NoCoresCap,
    Repair,
}

impl Origin {
    pub fn new(source: Source, place: Place) -> Self {
        Self { source, place, carrier: Carrier::Other }
    }

    /// The origin of a value that is written at `place`.
    pub fn at(place: Place) -> Self {
        Self::new(Source::Stated, place)
    }

    /// From now on, another value is to be written at `place`.
    pub fn override_at(&mut self, place: Place) {
        let written = std::mem::replace(&mut self.place, place);
        if self.source == Source::Stated && written != self.place {
            self.source = Source::StatedAt(written);
        }
    }

    /// Where the value is written, or else where one could be.
    pub fn written_at(&self) -> &Place {
        match &self.source {
            Source::StatedAt(place) | Source::MemorySum { heap: place, .. } => place,
            Source::Operator { field, .. } => field,
            Source::Cores(cores) => cores.written_at(),
            _ => &self.place,
        }
    }

    pub fn carried_by(self, carrier: Carrier) -> Self {
        Self { carrier, ..self }
    }

    pub fn of<T>(self, value: T) -> Sourced<T> {
        Sourced { value, origin: self }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.place.name();
        match &self.source {
            Source::Stated => f.write_str(&place),
            Source::StatedAt(written) => f.write_str(&written.name()),
            Source::SparkDefault => write!(f, "the default of {place}"),
            Source::Operator { field, is_stated: true } => write!(f, "from {}", field.name()),
            Source::Operator { field, .. } => write!(f, "the default of {}", field.name()),
            Source::Omitted => write!(f, "leaving {place} unset"),
            Source::LimitRange(Some(title)) => write!(f, "the default of {title}"),
            Source::LimitRange(None) => f.write_str("the default of the namespace's LimitRange"),
            Source::Cores(cores) => cores.fmt(f),
            Source::CoresOrPlace(cores) => write!(f, "{cores}, unless {place} is set"),
            Source::PlaceOrTemplate => write!(f, "{place} or the pod template"),
            Source::MemorySum { heap, overhead, overhead_is_stated, has_extras } => {
                write!(f, "{} + {overhead} of overhead", heap.name())?;
                if *overhead_is_stated {
                    write!(f, " from {place}")?;
                }
                f.write_str(if *has_extras { " + off-heap and PySpark memory" } else { "" })
            }
            Source::NoDynamicMaximum => write!(f, "dynamic allocation has no {place}"),
            Source::NoCoresCap => write!(f, "there is no {place}"),
            Source::Repair => f.write_str("as repaired"),
        }
    }
}

/// How a value reaches the JVM, which decides whether a repair can change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    /// This variable of the Spark container, which a patch can set.
    Env(&'static str),
    /// A line of `spark.properties`, which the gate can rewrite.
    Setting,
    /// A command line or JVM options, which are never touched.
    Other,
}

/// Somewhere that a submitter can write a value, in the submitter's own terms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// A Spark setting, given with `--conf`.
    Conf(Cow<'static, str>),
    /// A command-line flag.
    Flag(&'static str),
    /// A variable of a hand-written pod.
    Env(&'static str),
    /// A field of a manifest that holds a string.
    Field(Cow<'static, str>),
    /// A field of a manifest that holds a number or a boolean.
    Count(Cow<'static, str>),
    /// A field in a role's pod template.
    Template(Role, Cow<'static, str>),
    /// A flag such as `-Xmx` among the JVM options that are written at another place.
    JvmFlag(&'static str, Box<Place>),
    /// An amount to add to a value that is not known, at another place.
    Addition(Box<Place>),
}

impl Place {
    pub const fn conf(key: &'static str) -> Self {
        Self::Conf(Cow::Borrowed(key))
    }

    pub fn name(&self) -> Cow<'static, str> {
        match self {
            Self::Conf(name) | Self::Field(name) | Self::Count(name) => name.clone(),
            Self::Flag(name) | Self::Env(name) => Cow::Borrowed(name),
            Self::Template(role, field) => format!("{field} in the {role} pod template").into(),
            Self::Addition(place) => place.name(),
            Self::JvmFlag(flag, options) => {
                format!("{} in {}", flag.trim_end_matches('='), options.name()).into()
            }
        }
    }
}
