//! The command line.

mod audit;
mod check;
mod file;
mod kubeconfig;
mod policies;
mod progress;
mod question;
mod serve;
mod why;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::report::{self, Status};
use crate::{cluster, text};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the admission webhook
    Serve(Box<serve::Options>),
    /// Give the webhook's verdict on files, folders or a spark-submit command
    #[command(after_help = EXIT_STATUS)]
    Check(Box<check::Options>),
    /// Judge the Spark applications that are running in a cluster, changing nothing
    #[command(after_help = EXIT_STATUS)]
    Audit(audit::Options),
    /// Say what happened to a job and how to fix it, or list the jobs that are in trouble
    #[command(after_help = "Exits 0 whenever it could answer, and 2 otherwise.")]
    Why(why::Options),
    /// Print a completion script for a shell
    Completions { shell: Shell },
}

const EXIT_STATUS: &str = "Exits 0 if nothing would be refused or repaired, 1 if something would, and 2 if input cannot be read.";

pub fn run() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage(&error),
    };
    let status = match cli.command {
        Command::Serve(options) => return serve::run(*options),
        Command::Check(options) => check::run(&options),
        Command::Audit(options) => audit::run(&options),
        Command::Why(options) => why::run(&options),
        Command::Completions { shell } => completions(shell),
    };
    let failed = |error: anyhow::Error| {
        complain(&format!("{error:#}"));
        Status::Unreadable
    };
    status.unwrap_or_else(failed).into()
}

/// clap quotes the argument that it rejects, which may be a URL with a password.
fn usage(error: &clap::Error) -> ExitCode {
    let message = error.to_string();
    let hidden = text::without_credentials(&message);
    if !error.use_stderr() || hidden == message {
        error.exit();
    }
    eprint!("{hidden}");
    Status::Unreadable.into()
}

fn completions(shell: Shell) -> anyhow::Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "sparkfit", &mut script);
    report::print(|out| out.write_all(&script))?;
    Ok(Status::Clean)
}

fn namespace(text: &str) -> Result<String, &'static str> {
    cluster::is_name(text).then(|| text.into()).ok_or("not a namespace's name")
}

fn complain(message: &str) {
    eprintln!("sparkfit: {}", text::printable(&text::without_credentials(message)));
}
