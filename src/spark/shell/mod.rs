//! The commands that a shell script would run, found without running anything.
//!
//! Plain assignments are followed. Any other value is unknown, and stands in a word as [`UNKNOWN`].

mod syntax;
mod variables;
mod walk;
mod words;

use std::ops::RangeInclusive;

pub use self::variables::is_name;

/// A value that is not known before the script runs. Like any `$`, it makes a setting unreadable.
pub const UNKNOWN: &str = "$?";
/// Any number of unknown words.
pub const UNKNOWN_WORDS: &str = "$@";

/// Linux starts no program with a longer argument.
const MAX_BYTES: usize = 128 << 10;
const MAX_DEPTH: usize = 200;
/// Setting up the parser takes about as long as handling this many bytes.
const START_COST: usize = 64;
/// The charge for the hundred steps that the parser takes between two reports of progress.
const REPORT_COST: usize = 1200;
/// On ambiguous input such as `a|a|a|...` each step takes memory: about 25 MiB for this many reports.
const MAX_REPORTS: usize = 1000;

/// Why a script was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    Syntax { line: usize },
    TooLarge,
    TooDeep,
    TooMuchWork,
}

impl Unread {
    /// Completes "... was not read: ". It quotes nothing, since scripts hold passwords.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Syntax { .. } => "it does not parse as a shell script",
            Self::TooLarge => "the script is larger than the limit of 128 KiB",
            Self::TooDeep => "it is nested deeper than the limit of 200 levels, or of 8 shells",
            Self::TooMuchWork => "the script takes more work to read than the limit for its size",
        }
    }
}

/// A variable and its value, or `None` if that is unknown.
pub type Variable = (String, Option<String>);

/// The bytes that a copy of them takes.
pub fn size_of_all(variables: &[Variable]) -> usize {
    let text = |(name, value): &Variable| name.len() + value.as_ref().map_or(0, String::len);
    variables.iter().map(text).sum::<usize>() + size_of_val(variables)
}

#[derive(Debug, Default)]
pub struct Script {
    pub commands: Vec<SimpleCommand>,
    pub here_documents: Vec<HereDocument>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SimpleCommand {
    /// The program and its arguments, expanded.
    pub words: Vec<String>,
    /// What the script has exported, then the assignments before the program. The last wins.
    pub exported: Vec<Variable>,
    /// From 1.
    pub lines: RangeInclusive<usize>,
}

#[derive(Debug)]
pub struct HereDocument {
    pub text: String,
    /// The line of the script on which the text starts, counted from 1.
    pub line: usize,
}

/// How a script is started.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    /// `$1` and on, if they are known.
    pub arguments: Option<&'a [String]>,
    /// The value of an inherited variable, if it is known.
    pub env: &'a dyn Fn(&str) -> Option<String>,
    /// Only commands with such a word, and such here-documents, are kept.
    pub wanted: fn(&str) -> bool,
}

/// The work that is left for one file's or one object's scripts, in bytes handled. A few lines can
/// double a value, or a function's calls, many times over. So the allowance is linear in the
/// scripts' size, and all of them together get no more than the largest would.
pub struct ScriptBudget {
    left: usize,
    /// How many more bytes of script may still raise `left`.
    earning: usize,
    reports_left: usize,
}

impl Default for ScriptBudget {
    fn default() -> Self {
        Self { left: 48 << 10, earning: MAX_BYTES, reports_left: MAX_REPORTS }
    }
}

impl ScriptBudget {
    /// With this, the parser is never started.
    pub const NONE: Self = Self { left: 0, earning: 0, reports_left: 0 };

    pub fn allow_for(&mut self, script_bytes: usize) {
        let bytes = script_bytes.min(self.earning);
        self.earning -= bytes;
        self.left += 32 * bytes;
    }

    fn spend_report(&mut self) -> Result<(), Unread> {
        self.reports_left = self.reports_left.checked_sub(1).ok_or(Unread::TooMuchWork)?;
        self.spend(REPORT_COST)
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), Unread> {
        self.left = self.left.checked_sub(bytes).ok_or(Unread::TooMuchWork)?;
        Ok(())
    }
}

pub fn read(
    text: &str,
    invocation: Invocation,
    budget: &mut ScriptBudget,
) -> Result<Script, Unread> {
    if text.len() > MAX_BYTES {
        return Err(Unread::TooLarge);
    }
    budget.spend(START_COST)?;
    let tree = syntax::parse(text, budget)?;
    walk::script(text, tree.root_node(), invocation, budget)
}
