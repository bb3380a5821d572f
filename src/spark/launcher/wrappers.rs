//! Programs that run another: shells, `exec`, `tini`, `kubectl exec` and their like.

use super::command::is_option;
use super::{Program, base_name};
use crate::spark::shell::{self, Variable};

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "ash", "ksh", "zsh"];

/// Programs that run another here, and how many operands of their own come before it.
#[rustfmt::skip]
const WRAPPERS: [(&str, usize); 22] = [
    ("command", 0), ("dumb-init", 0), ("env", 0), ("exec", 0), ("nice", 0), ("nohup", 0),
    ("setsid", 0), ("stdbuf", 0), ("sudo", 0), ("time", 0), ("tini", 0), ("xargs", 0),
    ("conda", 1), ("flock", 1), ("gosu", 1), ("pipenv", 1), ("poetry", 1), ("runuser", 1),
    ("su", 1), ("su-exec", 1), ("timeout", 1), ("uv", 1),
];

/// Programs that run another in some other container or on some other machine.
const REMOTE: [&str; 7] = ["docker", "docker-compose", "k", "kubectl", "oc", "podman", "ssh"];

/// Programs whose arguments may spell out a whole command, which they do not run.
const PRINTERS: [&str; 5] = [":", "alias", "echo", "logger", "printf"];

/// A whole command line in one word, which only a shell can be meant to read.
pub fn is_script(word: &str) -> bool {
    let is_path = word.starts_with('/') && Program::at(word).is_some();
    word.trim().contains(char::is_whitespace) && Program::is_named_in(word) && !is_path
}

pub fn assignment(word: &str) -> Option<Variable> {
    let (name, value) = word.split_once('=').filter(|(name, _)| shell::is_name(name))?;
    Some((name.into(), (!value.contains('$')).then(|| value.into())))
}

/// The script of `bash -ec SCRIPT NAME ARGS`, and its `ARGS`.
pub fn inline_script<'w>(name: &str, args: &'w [String]) -> Option<(&'w str, &'w [String])> {
    if !SHELLS.contains(&name) {
        return None;
    }
    let mut has_script = false;
    let mut rest = args;
    while let [option, after @ ..] = rest
        && option.starts_with(['-', '+'])
    {
        let letters = if option.starts_with("--") { "" } else { option.as_str() };
        has_script |= letters.contains('c');
        rest = after.get(usize::from(letters.contains(['o', 'O']))..)?;
    }
    let (script, after) = rest.split_first().filter(|_| has_script)?;
    Some((script, after.get(1..).unwrap_or_default()))
}

pub fn is_remote(name: &str, own_args: &[String]) -> bool {
    // An alias or a variable may hide `kubectl`, but not its `exec`.
    REMOTE.contains(&name) || own_args.iter().any(|arg| arg == "exec")
}

fn operands_of(name: &str) -> Option<usize> {
    let listed = WRAPPERS.iter().find(|(wrapper, _)| *wrapper == name);
    let runs_its_arguments = SHELLS.contains(&name) || name.contains("entrypoint");
    listed.map(|&(_, operands)| operands).or(runs_its_arguments.then_some(0))
}

/// The index among `args` of the program that `name` runs, if that may lead to Spark.
pub fn wrapped(name: &str, args: &[String]) -> Option<usize> {
    let looks_up =
        name == "command" && args.first().is_some_and(|arg| arg.eq_ignore_ascii_case("-v"));
    if looks_up || PRINTERS.contains(&name) {
        return None;
    }
    if REMOTE.contains(&name) {
        // What comes before is a pod, a container or an image, and may well be called `pyspark`.
        let runs = name == "ssh" || args.iter().any(|arg| arg == "exec" || arg == "run");
        let start = args.iter().position(|arg| arg == "--").map_or(0, |at| at + 1);
        let leads = |arg: &String| leads_to_spark(arg) && (start > 0 || arg != "pyspark");
        return args[start..].iter().position(leads).map(|at| start + at).filter(|_| runs);
    }
    match operands_of(name) {
        Some(operands) => after_options(args, operands),
        // A program of the user's own is taken to run a launcher that has Spark's options after it.
        None => {
            args.windows(2).position(|pair| Program::at(&pair[0]).is_some() && is_option(&pair[1]))
        }
    }
}

fn leads_to_spark(word: &str) -> bool {
    let name = base_name(word);
    is_script(word)
        || Program::at(name).is_some()
        || operands_of(name).is_some()
        || ["spark-class", "spark-daemon.sh"].contains(&name)
}

/// Which options take a value is not known, so a word after one is passed over unless it is a
/// program that we know.
fn after_options(args: &[String], mut operands: usize) -> Option<usize> {
    let mut may_be_value = false;
    for (at, arg) in args.iter().enumerate() {
        let is_option = arg.starts_with('-');
        if !is_option && assignment(arg).is_none() {
            if leads_to_spark(arg) || (!may_be_value && operands == 0) {
                return Some(at);
            }
            operands -= usize::from(!may_be_value);
        }
        may_be_value = is_option && arg != "--" && !arg.contains('=');
    }
    None
}
