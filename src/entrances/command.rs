//! What a container's command starts.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use crate::manifest::EnvVar;
use crate::spark::container::SparkContainer;
use crate::spark::env::{Budget, Env, Unexpanded};
use crate::spark::launcher::{self, Command, Found, Purpose, Start};
use crate::spark::shell::Unread;
use crate::spark::spark_container::{PYSPARK_ARGS_VAR, words};
use crate::spark::{keys, values};
use crate::workload::{Obstacle, Pod, Unreadable};

const PART: &str = "the container's command";

/// Each start is read against all of the container's variables.
const MAX_STARTS: usize = 200;
const TOO_MANY_STARTS: &str = "it starts Spark more than the limit of 200 times";

/// One run of spark-submit, or of a program that takes its options.
#[derive(Default)]
pub(super) struct Launched {
    pub command: Command,
    /// The variables that its script sets first.
    pub exported: Vec<EnvVar>,
    /// It runs in another container, or on another machine.
    pub elsewhere: bool,
}

#[derive(Default)]
pub(super) struct Started {
    pub launched: Vec<Launched>,
    /// The workers and masters of a standalone cluster.
    pub standalone: Vec<Start>,
    pub purpose: Purpose,
}

impl Launched {
    fn new(mut command: Command, is_confidential: bool) -> Self {
        let settings = &mut command.settings;
        (settings.has_unseen_defaults, settings.is_confidential) = (true, is_confidential);
        // The image's defaults may name any master.
        if !settings.has(keys::MASTER) {
            settings.set_at(keys::MASTER, None, settings.place(keys::MASTER));
        }
        if command.partial || !command.properties_files.is_empty() {
            settings.mark_incomplete();
        }
        Self { command, ..Self::default() }
    }

    pub fn starts_driver_here(&self) -> bool {
        !self.elsewhere && self.command.starts_driver_here()
    }

    /// Whether a word that was left unexpanded may have sized Spark.
    fn has_gaps(&self) -> bool {
        let Command { settings, partial, error, .. } = &self.command;
        let is_unknown = |key| settings.text(key).is_some_and(values::is_placeholder);
        *partial || error.is_some() || keys::sizing().any(is_unknown)
    }
}

/// `pod` holds the container's resources, and is given a problem for each part that cannot be read.
pub(super) fn read(container: SparkContainer, pod: &mut Pod, budget: &Budget) -> Started {
    container.with_env(&[], budget, |env| {
        let mut is_cut = false;
        let words = container.get().into_iter().flat_map(words).map(|word| {
            env.expand_word(word, pod).unwrap_or_else(|_| {
                is_cut = true;
                word.into()
            })
        });
        let words: Vec<Cow<str>> = words.collect();
        let (found, is_confidential) = find(&words, env, pod);

        let mut started = Started { purpose: Purpose::of(&found), ..Started::default() };
        if found.starts.len() > MAX_STARTS {
            pod.problems.unreadable.push(Unreadable::over_limit(PART, TOO_MANY_STARTS));
        }
        for start in found.starts.into_iter().take(MAX_STARTS) {
            match start.command() {
                Some(command) => started.launched.push(Launched {
                    exported: exported(&start),
                    elsewhere: start.elsewhere,
                    ..Launched::new(command, is_confidential)
                }),
                None if start.elsewhere => {}
                None => started.standalone.push(start),
            }
        }
        if is_cut
            && (started.launched.is_empty() || started.launched.iter().any(Launched::has_gaps))
        {
            pod.problems.unreadable.push(Unexpanded::OverBudget.problem(PART));
        }
        if let Some(unread) = found.unread {
            let cause =
                if unread == Unread::TooLarge { Obstacle::OverLimit } else { Obstacle::Input };
            pod.problems.unreadable.push(Unreadable::new(PART, unread.reason()).caused_by(cause));
        }
        if started.launched.is_empty() {
            started.launched.extend(from_python(env, pod));
        }
        started
    })
}

/// Also says whether any variable's value went into the words.
fn find(words: &[Cow<str>], env: &Env, pod: &mut Pod) -> (Found, bool) {
    let used_variables = Cell::new(words.iter().any(|word| matches!(word, Cow::Owned(_))));
    let pod = RefCell::new(pod);
    let variable = |name: &str| {
        let value = env.text(name, &mut pod.borrow_mut())?;
        used_variables.set(true);
        Some(value.into_owned())
    };
    let found = launcher::in_container(words, &variable, &mut env.budget.scripts.borrow_mut());
    (found, used_variables.get())
}

pub(super) fn exported(start: &Start) -> Vec<EnvVar> {
    start.exported.iter().map(|(name, value)| EnvVar::new(name, value.as_deref())).collect()
}

/// A Python program starts its driver with the options in a variable.
fn from_python(env: &Env, pod: &mut Pod) -> Option<Launched> {
    let value = env.get(PYSPARK_ARGS_VAR, pod)?;
    let command = match &value.text {
        Some(text) => Command::from_shell_words(text),
        None => Command { partial: true, ..Command::default() },
    };
    Some(Launched::new(command, !value.is_literal()))
}
