use std::process::ExitCode;

fn main() -> ExitCode {
    sparkfit::commands::run()
}
