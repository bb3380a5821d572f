//! Cheap signs of what a text is about, for what no reader understands.

use super::TextKind;
use crate::manifest::properties;
use crate::spark::launcher::Program;
use crate::spark::{Settings, keys, spelling};
use crate::text;

/// Something that mentions Spark, and of which nothing could be judged.
#[derive(Debug)]
pub struct Unjudged {
    /// It sets cores, memory or a number of executors.
    pub sizes_spark: bool,
    /// Why, and how to check it.
    pub advice: String,
}

impl Unjudged {
    pub const AS_COMMAND: &str =
        "Check its sizes with: sparkfit check -- spark-submit --conf KEY=VALUE ...";
    pub const NO_SIZES: &str = "it starts no Spark process and sizes none.";
    pub const BROKEN: &str = "it cannot be read, and sizes nothing. Name it to see why.";
    pub const UNKNOWN_FORM: &str = "its sizes are in no command, settings or manifest that \
        sparkfit reads. Check them with: sparkfit check -- spark-submit --conf KEY=VALUE ...";
    pub const UNRENDERED: &str = "it cannot be read until it is rendered. Check the result with: \
        helm template CHART | sparkfit check -";
    const PYTHON: &str = "sparkfit does not run Python. Check the settings that it gives Spark \
        with: sparkfit check -- spark-submit --conf KEY=VALUE ... job.py";
    const SCRIPT: &str = "no spark-submit command could be read in it. Check the one that it \
        runs with: sparkfit check -- spark-submit ...";

    pub fn new(sizes_spark: bool, advice: impl Into<String>) -> Self {
        Self { sizes_spark, advice: advice.into() }
    }

    /// `None` if the text does not mention Spark.
    pub(super) fn of(format: TextKind, is_template: bool, text: &str) -> Option<Self> {
        if !text::mentions_spark(text) {
            return None;
        }
        let sizes_spark = sizes_spark(text);
        let advice = match format {
            TextKind::Manifest if is_template => Self::UNRENDERED,
            TextKind::Python => Self::PYTHON,
            _ if !sizes_spark && !Program::is_named_in(text) => Self::NO_SIZES,
            TextKind::Script => Self::SCRIPT,
            _ => Self::UNKNOWN_FORM,
        };
        Some(Self::new(sizes_spark, advice))
    }
}

/// Whether a text is about Spark, or about what a namespace or a cluster allows.
pub fn may_matter(text: &str) -> bool {
    text::mentions_spark(text)
        || has_kind(text, &["Namespace", "LimitRange", "ResourceQuota", "Node"])
}

/// Whether a text that cannot be read may hide a job, or a limit on one.
pub fn may_size_anything(text: &str) -> bool {
    let starts_spark = text.contains("spark-role") || Program::is_named_in(text);
    sizes_spark(text)
        || text.contains("spark-submit")
        || (starts_spark && (text.contains("containers") || text.contains(" --")))
        || has_kind(text, &["Spark", "ScheduledSpark", "LimitRange", "ResourceQuota"])
}

/// Whether it states a kind whose name starts with one of these.
fn has_kind(text: &str, kinds: &[&str]) -> bool {
    text.match_indices("kind").any(|(at, key)| {
        let value = text[at + key.len()..].trim_start_matches(['"', '\'', ':', ' ', '\t']);
        kinds.iter().any(|kind| value.starts_with(kind))
    })
}

/// A history server and a standalone cluster are set up with Spark's settings too, as are logging
/// and SQL. Those size no job, so Spark's default sizes say nothing about them.
pub fn describe_a_job(settings: &Settings) -> bool {
    let has_any =
        |prefixes: &[&str]| prefixes.iter().any(|it| settings.keys_under(it).next().is_some());
    let is_size = |(key, value): (&str, &str)| {
        keys::sizing().any(|sizing| sizing == key)
            || spelling::near_miss(key, keys::sizing()).is_some()
            || (!key.starts_with("spark.history.") && sizes_spark(key))
            || value.contains("-Xm")
    };
    let is_for_daemon =
        has_any(&["spark.history.", "spark.deploy.", "spark.worker.", "spark.master."]);
    let is_for_pods = settings.has(keys::MASTER)
        || has_any(&[
            "spark.kubernetes.",
            "spark.executor",
            "spark.driver",
            "spark.memory.",
            "spark.submit.",
        ]);
    (is_for_pods && !is_for_daemon) || settings.iter().any(is_size)
}

/// Whether YAML or JSON is worth parsing. Most of it in a repository is data or a tool's settings.
pub fn may_hold_object(text: &str) -> bool {
    states_kind(text)
        || Program::is_named_in(text)
        || text.contains("spark-defaults")
        || (text.contains("spark.") && sizes_spark(text))
}

pub fn states_kind(text: &str) -> bool {
    text.contains("kind:") || text.contains("\"kind\"")
}

/// Finds `--executor-memory`, `spark.driver.cores`, `SPARK_WORKER_MEMORY`, `numExecutors` and so on.
pub fn sizes_spark(text: &str) -> bool {
    if text.len() < "corelimit".len() {
        return false;
    }
    let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut letters: Vec<u8> = code.flat_map(str::bytes).filter(u8::is_ascii_alphabetic).collect();
    letters.make_ascii_lowercase();
    let letters = String::from_utf8(letters).unwrap_or_default();
    let is_sized = |(at, role): (usize, &str)| {
        let sizes = ["memory", "cores", "instances", "limitcores", "requestcores", "corelimit"];
        sizes.iter().any(|size| letters[at + role.len()..].starts_with(size))
    };
    let roles = ["executor", "driver", "sparkworker"];
    roles.iter().any(|role| letters.match_indices(role).any(is_sized))
        || ["numexecutors", "maxexecutors", "sparkcoresmax"].iter().any(|it| letters.contains(it))
}

pub fn has_quoted_sizes(pairs: &[properties::Property]) -> bool {
    let is_quoted = |value: &str| value.starts_with(['"', '\'']);
    let mut sizes = pairs.iter().filter(|(key, _)| sizes_spark(key)).peekable();
    let is_master = |(key, value): &properties::Property| key == "spark.master" && is_quoted(value);
    (sizes.peek().is_some() && sizes.all(|(_, value)| is_quoted(value)))
        || pairs.iter().any(is_master)
}
