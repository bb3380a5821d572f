//! Decisions for people and for scripts: one model, and one emitter for each format.

pub mod audit;
mod json;
mod model;
mod sarif;
mod terminal;
pub mod why;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

pub use self::model::{
    FailOn, Judged, LOSSES, Location, NotJudged, Report, ShownFinding, WAITS, is_about_a_run, title,
};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    /// For code scanning and editors
    Sarif,
}

/// The exit status of `check` and `audit`.
#[derive(Clone, Copy)]
pub enum Status {
    Clean,
    /// Something would be refused or repaired.
    Findings,
    Unreadable,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

impl Report {
    pub fn print(&self, format: Format) -> io::Result<()> {
        print(|out| match format {
            Format::Text => terminal::write(out, self),
            Format::Json => json::write(out, self),
            Format::Sarif => sarif::write(out, self),
        })
    }
}

/// Writes to standard output, with colour only if that is a terminal.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        // `| head` has all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
