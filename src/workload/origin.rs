use std::borrow::Cow;
use std::fmt;

use super::Role;

/// A value and where it came from. It displays as `2 CPUs (spark.kubernetes.executor.limit.cores)`.
#[derive(Clone, Debug)]
pub struct Sourced<T> {
    pub value: T,
    pub origin: Origin,
}

impl<T: fmt::Display> fmt::Display for Sourced<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.value, self.origin)
    }
}

#[derive(Clone, Debug)]
pub struct Origin {
    /// What a message calls it.
    pub name: Cow<'static, str>,
    /// Where to write another value. A LimitRange's default, for one, is overridden by a setting.
    pub place: Place,
    pub carrier: Carrier,
}

impl Origin {
    pub fn new(name: impl Into<Cow<'static, str>>, place: Place) -> Self {
        Self { name: name.into(), place, carrier: Carrier::Other }
    }

    /// The origin of a value that is written at `place`.
    pub fn at(place: Place) -> Self {
        Self::new(place.name(), place)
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
        f.write_str(&self.name)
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
#[derive(Clone, Debug, PartialEq, Eq)]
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
            Self::JvmFlag(flag, options) => {
                format!("{} in {}", flag.trim_end_matches('='), options.name()).into()
            }
        }
    }
}
