//! The command line.

mod serve;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the admission webhook
    Serve(serve::Options),
}

pub fn run() -> ExitCode {
    match Cli::parse().command {
        Command::Serve(options) => serve::run(options),
    }
}
