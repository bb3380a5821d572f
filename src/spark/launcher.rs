//! A spark-submit command line, read as Spark's launcher reads it.

use std::borrow::Cow;

use super::{Language, Settings, keys};
use crate::text;
use crate::workload::Place;

/// Flags that stand for a setting. They beat `--conf`, wherever they stand.
const SETTING_FLAGS: [(&str, &str); 9] = [
    ("--master", keys::MASTER),
    ("--deploy-mode", keys::DEPLOY_MODE),
    ("--driver-cores", keys::DRIVER.cores),
    ("--driver-memory", keys::DRIVER.memory),
    ("--driver-java-options", keys::DRIVER.java_options),
    ("--executor-cores", keys::EXECUTOR.cores),
    ("--executor-memory", keys::EXECUTOR.memory),
    ("--num-executors", keys::INSTANCES),
    ("--total-executor-cores", keys::CORES_MAX),
];

#[rustfmt::skip]
const OTHER_FLAGS: [&str; 19] = [
    "--archives", "--class", "--driver-class-path", "--driver-default-class-path",
    "--driver-library-path", "--exclude-packages", "--files", "--jars", "--keytab", "--kill",
    "--name", "--packages", "--principal", "--proxy-user", "--py-files", "--queue", "--remote",
    "--repositories", "--status",
];

const SWITCHES: [&str; 7] =
    ["--help", "-h", "--supervise", "--usage-error", "--verbose", "-v", "--version"];

const LAUNCHERS: [&str; 4] = ["spark-submit", "spark-shell", "spark-sql", "pyspark"];

/// Linux starts no program with a longer argument or variable.
const MAX_SCRIPT_BYTES: usize = 128 << 10;

#[derive(Clone, Default)]
pub struct Command {
    /// From flags and `--conf`.
    pub settings: Settings,
    /// From the weakest to the strongest.
    pub properties_files: Vec<String>,
    /// Whether `spark-defaults.conf` lies beneath those files.
    pub loads_defaults: bool,
    pub language: Language,
    /// Why the launcher would reject it. What came before the fault is still read.
    pub error: Option<String>,
}

pub fn is_launcher(program: &str) -> bool {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    LAUNCHERS.contains(&name.strip_suffix(".cmd").unwrap_or(name))
}

/// The first launcher among a container's words, or inside one of them as in `sh -c "..."`.
pub fn find<'a>(words: impl Iterator<Item = Cow<'a, str>>) -> Option<Command> {
    let words: Vec<Cow<str>> = words.collect();
    after_launcher(&words).or_else(|| {
        let mut scripts = words.iter().filter(|word| word.contains("spark"));
        scripts.find_map(|script| after_launcher(&shell_words(script)))
    })
}

fn after_launcher(words: &[impl AsRef<str>]) -> Option<Command> {
    // Scripts also print, install and probe a launcher before they run it.
    let runs = |at: usize| {
        let (word, next) = (words[at].as_ref(), words.get(at + 1).map_or("", AsRef::as_ref));
        let mentioned =
            at > 0 && ["echo", "which", "-v", "install"].contains(&words[at - 1].as_ref());
        !word.contains(char::is_whitespace)
            && is_launcher(word)
            && !mentioned
            && next != "--version"
    };
    let start = (0..words.len()).find(|&at| runs(at))?;
    Some(Command::parse(words[start].as_ref(), &words[start + 1..]))
}

fn shell_words(script: &str) -> Vec<String> {
    if script.len() > MAX_SCRIPT_BYTES {
        return Vec::new();
    }
    // The lexer reads a line continuation that stands alone as an empty word.
    let words = shlex::Shlex::new(script).filter(|word| !word.is_empty());
    words
        .flat_map(|word| match word.strip_suffix(';') {
            Some(last) => vec![last.to_owned(), ";".to_owned()],
            None => vec![word],
        })
        .collect()
}

impl Command {
    /// Reads `PYSPARK_SUBMIT_ARGS`.
    pub fn from_shell_words(args: &str) -> Self {
        Self::parse("pyspark", &shell_words(args))
    }

    pub fn parse(program: &str, args: &[impl AsRef<str>]) -> Self {
        let mut command = Self::default();
        if program.ends_with("pyspark") {
            command.language = Language::Python;
        }
        let mut flags = Settings::default();
        command.error = command.read(args.iter().map(AsRef::as_ref), &mut flags).err();
        command.settings.overlay(flags);
        command
    }

    fn read<'a>(
        &mut self,
        mut args: impl Iterator<Item = &'a str>,
        flags: &mut Settings,
    ) -> Result<(), String> {
        let mut has_main_file = false;
        self.loads_defaults = true;
        let mut keeps_defaults = false;
        while let Some(arg) = args.next() {
            if !arg.starts_with('-') {
                // The rest belongs to the application.
                self.language = Language::of_file(arg).unwrap_or(self.language);
                break;
            }
            let (flag, attached) = match arg.split_once('=') {
                Some((flag, value)) if flag.starts_with("--") => (flag, Some(value)),
                _ => (arg, None),
            };
            let mut value =
                || attached.or_else(|| args.next()).ok_or_else(|| format!("{flag} needs a value"));
            match flag {
                "--conf" | "-c" => {
                    let (key, value) = value()?
                        .split_once('=')
                        .ok_or("--conf takes KEY=VALUE, and one has no =")?;
                    self.settings.set(key, value);
                }
                "--properties-file" => {
                    let file = value()?.to_owned();
                    self.properties_files.splice(..usize::from(has_main_file), [file]);
                    has_main_file = true;
                }
                "--extra-properties-file" => self.properties_files.push(value()?.to_owned()),
                "--load-spark-defaults" => keeps_defaults = true,
                _ if SWITCHES.contains(&flag) => {}
                _ if OTHER_FLAGS.contains(&flag) => drop(value()?),
                _ => {
                    let known = SETTING_FLAGS.into_iter().find(|&(name, _)| name == flag);
                    let unknown = || {
                        format!(
                            "spark-submit has no option {}",
                            text::name(flag.split('=').next().unwrap_or(flag))
                        )
                    };
                    let (name, key) = known.ok_or_else(unknown)?;
                    flags.set_at(key, Some(value()?), Place::Flag(name));
                }
            }
            self.loads_defaults = keeps_defaults || !has_main_file;
        }
        Ok(())
    }

    /// False in cluster mode, and when a variable hides the mode.
    pub fn starts_driver_here(&self) -> bool {
        self.settings.text(keys::DEPLOY_MODE).is_none_or(|mode| mode == "client")
    }
}
