//! Where a container's command or a shell script starts Spark.

mod command;
mod program;
mod purpose;
mod wrappers;

use std::collections::HashMap;
use std::ops::RangeInclusive;

pub use self::command::{Command, flag_for, option_like};
pub use self::program::Program;
pub use self::purpose::Purpose;
use self::wrappers::{assignment, inline_script, is_remote, is_script, wrapped};
use super::shell::{self, HereDocument, Invocation, ScriptBudget, SimpleCommand, Unread, Variable};
use crate::text;

/// `sh -c "sudo sh -c '...'"` is two scripts deep.
const MAX_NESTED_SCRIPTS: usize = 8;
/// Programs that run each other, as in `nohup sudo env ...`.
const MAX_WRAPPERS: usize = 200;

#[derive(Debug, Default)]
pub struct Found {
    pub starts: Vec<Start>,
    /// Why some of the command was not read, which may start Spark too.
    pub unread: Option<Unread>,
    /// The outermost script's here-documents that mention Spark.
    pub here_documents: Vec<HereDocument>,
}

/// One start of one of Spark's programs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Start {
    pub program: Program,
    /// The words after the program, or after the class that `spark-class` is given.
    pub args: Vec<String>,
    /// What the command adds to the environment. The last of a name wins.
    pub exported: Vec<Variable>,
    /// It is started through `kubectl exec`, `ssh` or the like, so not in this container.
    pub elsewhere: bool,
    /// Its lines in the outermost script, counted from 1.
    pub lines: RangeInclusive<usize>,
}

impl Start {
    /// False for a package's name in a list, as in `pyspark` or `pyspark >= 3.5`, and for prose.
    pub fn has_job_arguments(&self) -> bool {
        let is_job = |word: &String| command::is_application(word) || word.starts_with('$');
        self.args.first().is_some_and(is_job)
            || self.args.iter().any(|word| word == "-c" || command::is_option(word))
    }

    /// `None` for a worker or a master.
    pub fn command(&self) -> Option<Command> {
        self.program.submits().then(|| Command::parse(self.program, &self.args))
    }
}

impl Found {
    /// The first command that starts its driver in this container.
    pub fn driver(&self) -> Option<Command> {
        let here = self.starts.iter().filter(|start| !start.elsewhere);
        here.filter_map(Start::command).find(Command::starts_driver_here)
    }
}

/// Reads a container's `command` and `args`. `env` gives a variable's value, if that is known.
pub fn in_container(
    words: &[impl AsRef<str>],
    env: &dyn Fn(&str) -> Option<String>,
    budget: &mut ScriptBudget,
) -> Found {
    let words = words.iter().map(AsRef::as_ref);
    if !words.clone().any(Program::is_named_in) {
        return Found::default();
    }
    budget.allow_for(words.clone().map(|word| word.len() + 1).sum());
    let mut search = StartFinder { env, budget, found: Found::default() };
    let words: Vec<String> = words.map(String::from).collect();
    search.command(&words, Enclosing::default());
    search.found
}

/// Reads a script of which neither the arguments nor the environment are known.
pub fn in_script(text: &str) -> Found {
    let budget = &mut ScriptBudget::default();
    budget.allow_for(text.len());
    let mut search = StartFinder { env: &|_| None, budget, found: Found::default() };
    search.script(text, None, &Enclosing::default());
    search.found
}

struct StartFinder<'a> {
    env: &'a dyn Fn(&str) -> Option<String>,
    budget: &'a mut ScriptBudget,
    found: Found,
}

/// What the scripts and programs around a command have done.
#[derive(Clone, Default)]
struct Enclosing {
    exported: Vec<Variable>,
    elsewhere: bool,
    lines: Option<RangeInclusive<usize>>,
    scripts: usize,
}

impl StartFinder<'_> {
    fn command(&mut self, mut words: &[String], mut enclosing: Enclosing) {
        for _ in 0..MAX_WRAPPERS {
            let Some((first, args)) = words.split_first() else { return };
            let name = base_name(first);
            if is_script(first) {
                return self.script(first, None, &enclosing);
            } else if name == "eval" {
                return self.script(&args.join(" "), None, &enclosing);
            } else if let Some((program, args)) = spark_program(name, args) {
                return self.start(program, args, enclosing);
            } else if let Some((script, arguments)) = inline_script(name, args) {
                return self.script(script, Some(arguments), &enclosing);
            }
            let Some(at) = wrapped(name, args) else {
                return;
            };
            let (own, rest) = args.split_at(at);
            enclosing.elsewhere |= is_remote(name, own);
            enclosing.exported.extend(own.iter().filter_map(|word| assignment(word)));
            words = rest;
        }
        self.found.unread.get_or_insert(Unread::TooDeep);
    }

    fn start(&mut self, program: Program, args: &[String], enclosing: Enclosing) {
        // Scripts probe a launcher before they run it, and manage jobs with it afterwards.
        let asks =
            |arg: &String| ["--version", "--help", "-h", "--status", "--kill"].contains(&&**arg);
        if args.iter().take_while(|arg| arg.starts_with('-')).any(asks) {
            return;
        }
        let Enclosing { exported, elsewhere, lines, .. } = enclosing;
        let lines = lines.unwrap_or(1..=1);
        let start = Start { program, args: args.to_vec(), exported, elsewhere, lines };
        // A function that is called twice in the same way is one job.
        if self.found.starts.last() != Some(&start) {
            self.found.starts.push(start);
        }
    }

    fn script(&mut self, text: &str, arguments: Option<&[String]>, enclosing: &Enclosing) {
        if let Err(unread) = self.try_script(text, arguments, enclosing) {
            let unread = match (unread, &enclosing.lines) {
                (Unread::Syntax { .. }, Some(outer)) => Unread::Syntax { line: *outer.start() },
                _ => unread,
            };
            self.found.unread.get_or_insert(unread);
        }
    }

    fn try_script(
        &mut self,
        text: &str,
        arguments: Option<&[String]>,
        enclosing: &Enclosing,
    ) -> Result<(), Unread> {
        if enclosing.scripts == MAX_NESTED_SCRIPTS {
            return Err(Unread::TooDeep);
        }
        let outer = self.env;
        let exported: HashMap<_, _> =
            enclosing.exported.iter().map(|(name, value)| (name.as_str(), value)).collect();
        let env = |name: &str| match exported.get(name) {
            _ if enclosing.elsewhere => None,
            Some(&value) => value.clone(),
            None => outer(name),
        };
        let invocation = Invocation {
            arguments,
            env: &env,
            wanted: |text| Program::is_named_in(text) || text::mentions_spark(text),
        };
        let script = shell::read(text, invocation, self.budget)?;
        if enclosing.scripts == 0 {
            self.found.here_documents = script.here_documents;
        }
        for SimpleCommand { words, exported, lines } in script.commands {
            if words.iter().any(|word| Program::is_named_in(word)) {
                self.budget.spend(shell::size_of_all(&enclosing.exported))?;
                let inner = Enclosing {
                    exported: [enclosing.exported.clone(), exported].concat(),
                    elsewhere: enclosing.elsewhere,
                    lines: enclosing.lines.clone().or(Some(lines)),
                    scripts: enclosing.scripts + 1,
                };
                self.command(&words, inner);
            }
        }
        Ok(())
    }
}

fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn spark_program<'w>(name: &str, args: &'w [String]) -> Option<(Program, &'w [String])> {
    match (name, args) {
        ("spark-class", [class, args @ ..]) => Some((Program::of_class(class)?, args)),
        ("spark-daemon.sh", [action, class, _instance, args @ ..]) if action != "stop" => {
            Some((Program::of_class(class)?, args))
        }
        _ => Some((Program::at(name)?, args)),
    }
}
