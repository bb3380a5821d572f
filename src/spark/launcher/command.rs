//! A spark-submit command line, read as Spark's launcher reads it.

use super::Program;
use crate::spark::shell::{UNKNOWN, UNKNOWN_WORDS};
use crate::spark::{Language, Settings, keys, spelling};
use crate::text;
use crate::workload::Place;

/// Flags that stand for a setting. They beat `--conf`, wherever they stand.
const SETTING_FLAGS: [(&str, &str); 10] = [
    ("--name", "spark.app.name"),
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

/// The flag that stands for a setting, if there is one.
pub fn flag_for(key: &str) -> Option<&'static str> {
    SETTING_FLAGS.into_iter().find(|&(_, setting)| setting == key).map(|(flag, _)| flag)
}

#[rustfmt::skip]
const OTHER_FLAGS: [&str; 18] = [
    "--archives", "--class", "--driver-class-path", "--driver-default-class-path",
    "--driver-library-path", "--exclude-packages", "--files", "--jars", "--keytab", "--kill",
    "--packages", "--principal", "--proxy-user", "--py-files", "--queue", "--remote",
    "--repositories", "--status",
];

const SWITCHES: [&str; 7] =
    ["--help", "-h", "--supervise", "--usage-error", "--verbose", "-v", "--version"];

const FILE_FLAGS: [&str; 3] = ["--conf", "--properties-file", "--extra-properties-file"];

#[derive(Clone, Default)]
pub struct Command {
    /// The launcher, or the program of Spark's own that `--class` names.
    pub program: Program,
    /// From flags and `--conf`.
    pub settings: Settings,
    /// From the weakest to the strongest.
    pub properties_files: Vec<String>,
    /// Whether `spark-defaults.conf` lies beneath those files.
    pub loads_defaults: bool,
    pub language: Language,
    /// Its main class, or else the name of its main file.
    pub main: Option<String>,
    /// Some of its options are unknown, so a setting that is not here may still be set.
    pub partial: bool,
    /// Why the launcher would reject it. What came before the fault is still read.
    pub error: Option<String>,
}

/// Whether `word` is one of spark-submit's options that take a value.
pub fn is_option(word: &str) -> bool {
    let flag = word.split('=').next().unwrap_or(word);
    options().any(|option| option == flag)
}

impl Command {
    /// Reads `PYSPARK_SUBMIT_ARGS`, which Python splits without expanding anything.
    pub fn from_shell_words(args: &str) -> Self {
        let mut lexer = shlex::Shlex::new(args);
        // The lexer reads a line continuation that stands alone as an empty word.
        let words: Vec<String> = lexer.by_ref().filter(|word| !word.is_empty()).collect();
        let command = Self::parse(Program::Submit, &words);
        let partial = command.partial || lexer.had_error;
        Self { program: Program::PySpark, language: Language::Python, partial, ..command }
    }

    pub fn parse(program: Program, args: &[impl AsRef<str>]) -> Self {
        let language = match program {
            Program::PySpark => Language::Python,
            Program::SparkR => Language::R,
            _ => Language::Jvm,
        };
        let mut command = Self { program, language, loads_defaults: true, ..Self::default() };
        let mut flags = Settings::default();
        let args: Vec<&str> = args.iter().map(AsRef::as_ref).collect();
        command.error = command.read(&args, &mut flags).err();
        command.settings.overlay(flags);
        command
    }

    fn read(&mut self, args: &[&str], flags: &mut Settings) -> Result<(), String> {
        let mut has_main_file = false;
        let mut keeps_defaults = false;
        let mut args = args.iter();
        while let Some(&arg) = args.next() {
            let (flag, attached) = match arg.split_once('=') {
                Some((flag, value)) if flag.starts_with("--") => (flag, Some(value)),
                _ => (arg, None),
            };
            let next = args.as_slice().first().copied();
            let mut value = || {
                let value = attached.or_else(|| args.next().copied());
                value.ok_or_else(|| format!("{flag} needs a value"))
            };
            match flag {
                "--conf" | "-c" => self.set(value()?)?,
                "--class" => {
                    let class = self.main.insert(value()?.into());
                    let class = Program::of_class(class).filter(|class| class.submits());
                    self.program = class.unwrap_or(self.program);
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
                _ if let Some(&(name, key)) = SETTING_FLAGS.iter().find(|it| it.0 == flag) => {
                    flags.set_at(key, Some(value()?), Place::Flag(name));
                }
                _ if hides_options(flag, next) => self.partial = true,
                // The shells and the servers take their own arguments among Spark's.
                _ if self.program != Program::Submit => self.note_if_mistyped(arg, next),
                // A word that was unknown may have been the application's file.
                _ if flag.starts_with('-') && self.partial => break,
                _ if flag.starts_with('-') => return Err(no_such_option(flag)),
                _ => {
                    // The rest belongs to the application.
                    self.language = Language::of_file(arg).unwrap_or(self.language);
                    self.main.get_or_insert_with(|| super::base_name(arg).into());
                    self.note_if_mistyped(arg, next);
                    break;
                }
            }
            self.loads_defaults = keeps_defaults || !has_main_file;
        }
        Ok(())
    }

    /// Keeps a word that only looks like an option among the settings, where it is reported as ignored.
    fn note_if_mistyped(&mut self, word: &str, next: Option<&str>) {
        let Some((typed, _)) = spelling::as_typed(word) else { return };
        let (flag, value) =
            typed.split_once([' ', '=']).unwrap_or((&typed, next.unwrap_or_default()));
        let name = flag.trim_start_matches('-');
        let shown = match word.find(name) {
            _ if typed.is_empty() => format!("the word \"{}\"", text::name(word)),
            Some(at) if option_like(flag).is_some() => {
                format!("\"{}\" with its value", text::name(&word[..at + name.len()]))
            }
            _ => return,
        };
        self.settings.set_at(word, Some(value), Place::Field(shown.into()));
    }

    fn set(&mut self, pair: &str) -> Result<(), String> {
        let key = pair.split('=').next().unwrap_or(pair);
        match pair.split_once('=') {
            // An unknown name in `spark.hadoop.fs.$?.endpoint` cannot make it one that sizes Spark.
            _ if key.split('.').take(3).any(|part| part.contains('$')) => self.partial = true,
            Some((key, value)) => self.settings.set(key, value),
            None => return Err("--conf takes KEY=VALUE, and one has no =".into()),
        }
        Ok(())
    }

    /// False in cluster mode, and when a variable hides the mode.
    pub fn starts_driver_here(&self) -> bool {
        self.settings.text(keys::DEPLOY_MODE).is_none_or(|mode| mode == "client")
    }
}

pub fn is_application(word: &str) -> bool {
    word.rsplit('.').next() == Some("jar") || Language::of_file(word).is_some()
}

/// Whether an unknown word stands for options. If none of Spark's and no application follows it,
/// it is taken for the application's file.
fn hides_options(word: &str, next: Option<&str>) -> bool {
    let leads_on = |next: &str| is_option(next) || is_application(next) || next.starts_with('$');
    let is_unknown = word == UNKNOWN || (word.starts_with('$') && !word.contains(['/', '.']));
    word.contains(UNKNOWN_WORDS)
        || (word.starts_with('-') && word.contains('$'))
        || (is_unknown && next.is_some_and(leads_on))
}

fn options() -> impl Iterator<Item = &'static str> {
    SETTING_FLAGS.into_iter().map(|(flag, _)| flag).chain(OTHER_FLAGS).chain(FILE_FLAGS)
}

/// The option that `word` starts with, whatever its number of hyphens.
pub fn option_like(word: &str) -> Option<&'static str> {
    let name = word.split([' ', '=']).next()?.trim_start_matches('-');
    options().chain(["-c"]).find(|option| option.trim_start_matches('-') == name)
}

/// It repeats only what is surely a name: `-phunter2` and a stray quote both join a password to one.
fn no_such_option(word: &str) -> String {
    if let Some((_, odd)) = spelling::as_typed(word) {
        let odd = u32::from(odd);
        return format!(
            "an option has the character U+{odd:04X}: retype it with plain hyphens and spaces"
        );
    }
    let flag = word.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next().unwrap_or(word);
    let name = flag.trim_start_matches('-');
    let is_words =
        flag.starts_with("--") && name.bytes().all(|it| it.is_ascii_lowercase() || it == b'-');
    if is_words || name.len() < 2 || spelling::near_miss(flag, options()).is_some() {
        format!("spark-submit has no option {}", text::name(flag))
    } else {
        format!("spark-submit has no option {}...", text::name(&flag[..=flag.len() - name.len()]))
    }
}
