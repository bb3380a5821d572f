//! What comes of a finding.

use serde::{Serialize, Serializer};

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    Refused,
    Repaired,
    /// Admitted as it is, because the pods will be repaired as they are created.
    RepairedLater,
    Warned,
    Exempted,
    Advised,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::Repaired | Self::RepairedLater => "repaired",
            Self::Warned => "warned",
            Self::Exempted => "exempted",
            Self::Advised => "advised",
        }
    }

    /// The gravest that the webhook would report.
    pub fn gravest(outcomes: impl Iterator<Item = Self>) -> Option<Self> {
        outcomes.min().filter(|outcome| outcome.is_reported())
    }

    /// `refused`, `repaired`, `warned` or `admitted`.
    pub fn verdict(gravest: Option<Self>) -> &'static str {
        gravest.map_or("admitted", Self::name)
    }

    pub fn intervenes(self) -> bool {
        self <= Self::RepairedLater
    }

    /// Whether the webhook tells the submitter.
    pub fn is_reported(self) -> bool {
        self <= Self::Warned
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
