//! What comes of a finding, of a review and of a run.

use serde::{Deserialize, Serialize, Serializer};

use crate::manifest::crd::inline_schema;

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Refused,
    Repaired,
    /// Admitted as it is, because the pods will be repaired as they are created.
    #[serde(skip)]
    RepairedLater,
    Warned,
    #[serde(skip)]
    Exempted,
    #[serde(skip)]
    Advised,
    Admitted,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::Repaired | Self::RepairedLater => "repaired",
            Self::Warned => "warned",
            Self::Exempted => "exempted",
            Self::Advised => "advised",
            Self::Admitted => "admitted",
        }
    }

    /// The gravest that the webhook would report.
    pub fn gravest(outcomes: impl Iterator<Item = Self>) -> Option<Self> {
        outcomes.min().filter(|outcome| outcome.is_reported())
    }

    /// `refused`, `repaired`, `warned` or `admitted`.
    pub fn verdict(gravest: Option<Self>) -> &'static str {
        gravest.unwrap_or(Self::Admitted).name()
    }

    /// As a record holds it, and gives it back.
    pub fn as_recorded(self) -> Self {
        match self {
            Self::RepairedLater => Self::Repaired,
            Self::Exempted | Self::Advised => Self::Admitted,
            other => other,
        }
    }

    pub fn graver(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        a.into_iter().chain(b).min()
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

// A record holds only what `as_recorded` gives.
inline_schema!(Outcome, { "type": "string", "enum": ["admitted", "warned", "repaired", "refused"] });
