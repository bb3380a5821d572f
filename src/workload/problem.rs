use std::fmt;

use super::{Edit, Origin, Place, Role};

/// What went wrong while values were read. Each kind has a check that reports it.
#[derive(Clone, Debug, Default)]
pub struct Problems {
    pub invalid: Vec<Invalid>,
    pub unreadable: Vec<Unreadable>,
    pub ignored: Vec<Ignored>,
}

impl Problems {
    pub fn append(&mut self, other: Self) {
        self.invalid.extend(other.invalid);
        self.unreadable.extend(other.unreadable);
        self.ignored.extend(other.ignored);
    }
}

/// A value that Spark, the JVM or Kubernetes rejects.
#[derive(Clone, Debug)]
pub struct Invalid {
    pub origin: Origin,
    /// The value, if it may be shown.
    pub text: Option<String>,
    /// Completes "... is invalid: ".
    pub reason: String,
    /// What to write instead. With none, the value should be removed.
    pub replacement: Option<String>,
    /// What keeps the meaning that the replacement loses.
    pub also: Option<Edit>,
    /// What to do, where neither a replacement nor a removal would be right.
    pub advice: Option<String>,
    /// The replacement is the value's only meaning, so a repair may write it.
    pub respellable: bool,
    /// Something between the submitter and Spark may yet put it right.
    pub in_doubt: bool,
}

impl Invalid {
    /// A value that should not be there at all.
    pub fn new(origin: Origin, reason: impl Into<String>) -> Self {
        Self {
            origin,
            text: None,
            reason: reason.into(),
            replacement: None,
            also: None,
            advice: None,
            respellable: false,
            in_doubt: false,
        }
    }
}

/// A value that a check needs and cannot have.
#[derive(Clone, Debug)]
pub struct Unreadable {
    pub what: InputPart,
    /// Completes "... was not read: ".
    pub why: String,
    pub cause: Obstacle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It is not there to be read, or not in a form that can be.
    Input,
    /// The API server did not give it, and may if it is asked again.
    FailedLookup,
    /// It is past one of sparkfit's stated limits, which `why` names.
    OverLimit,
}

/// A part of the input.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InputPart {
    Value(Place),
    /// An object or a file, such as "the driver pod".
    Whole(&'static str),
    Template(Role),
    PodSize(Role),
}

impl From<Place> for InputPart {
    fn from(place: Place) -> Self {
        Self::Value(place)
    }
}

impl From<&'static str> for InputPart {
    fn from(name: &'static str) -> Self {
        Self::Whole(name)
    }
}

impl fmt::Display for InputPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(place) => f.write_str(&place.name()),
            Self::Whole(name) => f.write_str(name),
            Self::Template(role) => write!(f, "the {role} pod template"),
            Self::PodSize(role) => write!(f, "the size of the {role} pod"),
        }
    }
}

impl Unreadable {
    pub fn new(what: impl Into<InputPart>, why: impl Into<String>) -> Self {
        Self { what: what.into(), why: why.into(), cause: Obstacle::Input }
    }

    pub fn over_limit(what: impl Into<InputPart>, why: impl Into<String>) -> Self {
        Self::new(what, why).caused_by(Obstacle::OverLimit)
    }

    pub fn caused_by(self, cause: Obstacle) -> Self {
        Self { cause, ..self }
    }
}

/// A value that looks as if it sized Spark, and that is dropped or overwritten.
#[derive(Clone, Debug)]
pub struct Ignored {
    pub place: Place,
    /// Completes "... has no effect: ".
    pub why: String,
    /// What would do what its author meant, if that is clear.
    pub meant: Option<Edit>,
}
