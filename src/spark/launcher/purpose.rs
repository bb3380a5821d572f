//! What a container's command is for, which helps to tell a driver's container from its sidecars.

use super::command::is_option;
use super::{Found, Program};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Other,
    /// It names one of Spark's programs, in a script that was not read.
    Unknown,
    /// It submits a job whose driver runs somewhere else.
    Submits,
    RunsDriver,
}

impl Purpose {
    pub fn of(found: &Found) -> Self {
        if found.driver().is_some() {
            Self::RunsDriver
        } else if found.starts.iter().any(|start| start.program.submits()) {
            Self::Submits
        } else if found.unread.is_some() {
            Self::Unknown
        } else {
            Self::Other
        }
    }

    /// Parses no script: it looks for a launcher's name with one of Spark's options after it.
    pub fn guess<'a>(command: impl Iterator<Item = &'a str> + Clone) -> Self {
        const CLUSTER_MODE: [&str; 3] =
            ["--deploy-mode cluster", "--deploy-mode=cluster", "deployMode=cluster"];
        if !command.clone().any(Program::is_named_in) {
            return Self::Other;
        }
        let text = command.collect::<Vec<_>>().join(" ");
        let words = text.split_ascii_whitespace().filter(|&word| word != "\\");
        let mut pairs = words.clone().zip(words.skip(1)).filter(|(_, next)| next.starts_with("--"));
        if !pairs.any(|(word, next)| Program::at(word).is_some() && is_option(next)) {
            Self::Unknown
        } else if CLUSTER_MODE.iter().any(|mode| text.contains(mode)) {
            Self::Submits
        } else {
            Self::RunsDriver
        }
    }
}
