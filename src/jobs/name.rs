//! A job is what runs again under one name in one namespace.

use std::borrow::Cow;
use std::fmt;

use compact_str::{CompactString, format_compact};

use super::{Named, Record, stamps};
use crate::entrances::{Object, Subject};
use crate::manifest::{Metadata, PodManifest};
use crate::spark::{Settings, spark_container};
use crate::workload::Role;

pub(super) const MAX_NAME_BYTES: usize = 253;
const MAX_LABEL_BYTES: usize = 63;
/// What tools call every job that they start, as the label `spark-app-name` spells it.
const DEFAULT_NAMES: [&str; 5] =
    ["arrow-spark", "pyspark-shell", "pysparkshell", "spark-shell", "spark"];

/// A job's name, and how good its source is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JobName {
    text: CompactString,
    /// With the date or the id of this run, if it has one.
    spelled: CompactString,
    source: NameSource,
    /// From the same source, a driver's name comes first.
    from_executor: bool,
}

/// The best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum NameSource {
    Label,
    Schedule,
    AirflowTask,
    ConnectServer,
    OperatorApplication,
    SparkName,
    /// The main class or file. This and the next are guesses, for a job with a tool's default name.
    Program,
    DriverPod,
    ApplicationId,
}

impl JobName {
    /// The name that a pod's labels give.
    pub fn of(metadata: &Metadata) -> Self {
        let from_executor = metadata.role() == Some(Role::Executor);
        let labelled = Self::from_labels(|key| metadata.labels.naming(key));
        let guessed = || Self::of_driver_pod(metadata).filter(|_| has_default_name(metadata));
        let name =
            labelled.or_else(guessed).unwrap_or_else(|| Self::unnamed(metadata.application()));
        Self { from_executor, ..name }
    }

    /// The same, but a driver's arguments count too.
    pub fn of_pod(pod: &PodManifest) -> Self {
        let program = has_default_name(&pod.metadata).then(|| Self::of_program(pod)).flatten();
        program.into_iter().fold(Self::of(&pod.metadata), Self::or)
    }

    /// `None` for an object that could not be read at all.
    pub fn of_object(object: &Object, subject: &Subject) -> Option<Self> {
        let name = Self::of_subject(object.metadata()?, subject);
        Some(if let Object::Pod(pod) = object { name.or(Self::of_pod(pod)) } else { name })
    }

    /// The name of the job that an object with this metadata belongs to, or will start.
    pub fn of_subject(metadata: &Metadata, subject: &Subject) -> Self {
        let (own, submission) = match subject {
            Subject::Gate(submission) => {
                let id = gate_application(subject).unwrap_or(metadata.application());
                // Spark 3.2 gives its pods no label with the name.
                let stated = submission.settings.text("spark.app.name").map(as_label);
                let is_default = stated.is_some_and(|name| DEFAULT_NAMES.contains(&&*name));
                let driver = subject.driver_pod().map(|driver| {
                    let program = Self::of_program(driver).filter(|_| is_default);
                    program.into_iter().fold(Self::of_pod(driver), Self::or)
                });
                (driver.unwrap_or_else(|| Self::unnamed(id)), submission)
            }
            Subject::Application { submission, .. } => (Self::of_application(metadata), submission),
            Subject::Submission(submission) => (Self::of(metadata), submission),
            _ => return Self::of(metadata),
        };
        Self::of_settings(&submission.settings).into_iter().fold(own, Self::or)
    }

    /// The name that the pods of an operator's object will have.
    pub fn of_application(metadata: &Metadata) -> Self {
        Self::of(metadata).or(Self::new(metadata.name_or_prefix(), NameSource::OperatorApplication))
    }

    /// The name that the pods built from these settings will have, if the settings tell.
    pub fn of_settings(settings: &Settings) -> Option<Self> {
        let labelled = |role: Role| {
            let label = |key: &str| settings.text(&format!("spark.kubernetes.{role}.label.{key}"));
            Some(Self { from_executor: role == Role::Executor, ..Self::from_labels(label)? })
        };
        let stated = settings.text("spark.app.name").and_then(|it| Self::spark_name(&as_label(it)));
        [labelled(Role::Driver), stated, labelled(Role::Executor)]
            .into_iter()
            .flatten()
            .reduce(Self::or)
    }

    /// The same for a command. With no name or a tool's default, its `main` class or file names it.
    pub fn of_command(settings: &Settings, main: Option<&str>) -> Option<Self> {
        let stated = settings.text("spark.app.name").map(as_label);
        let is_nameless = stated.is_none_or(|name| DEFAULT_NAMES.contains(&&*name));
        let main = main.filter(|main| is_nameless && !main.contains('$')).and_then(Self::of_main);
        Self::of_settings(settings).into_iter().chain(main).reduce(Self::or)
    }

    /// An application that has no name is a job of its own.
    pub fn unnamed(application: &str) -> Self {
        Self::new(application, NameSource::ApplicationId)
    }

    /// The name under which an application is recorded. Any better label replaces it.
    pub(super) fn recorded(record: &Record, application: &str) -> Self {
        let source = match record.named {
            _ if record.job == application => NameSource::ApplicationId,
            Some(Named::ByGuess) => NameSource::Program,
            _ => NameSource::SparkName,
        };
        let (text, spelled) = (record.current_job().into(), record.job.as_str().into());
        Self { text, spelled, source, from_executor: source != NameSource::Program }
    }

    /// The better of the two, and this one if neither is.
    pub fn or(self, other: Self) -> Self {
        if other.beats(&self) { other } else { self }
    }

    pub(super) fn beats(&self, other: &Self) -> bool {
        (self.source, self.from_executor) < (other.source, other.from_executor)
    }

    pub(super) fn is_unnamed(&self) -> bool {
        self.source == NameSource::ApplicationId
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// As this run spells it. An exemption may name either form.
    pub fn spelled(&self) -> &str {
        &self.spelled
    }

    pub fn named(&self) -> Option<Named> {
        match self.source {
            NameSource::Label | NameSource::ApplicationId => Some(Named::Exactly),
            NameSource::Program | NameSource::DriverPod => Some(Named::ByGuess),
            _ => None,
        }
    }

    fn new(spelled: &str, source: NameSource) -> Self {
        let spelled = cut(spelled, MAX_NAME_BYTES);
        let is_exact = matches!(source, NameSource::Label | NameSource::ApplicationId);
        let text = if is_exact { spelled } else { without_stamps(spelled) };
        Self { text: text.into(), spelled: spelled.into(), source, from_executor: false }
    }

    /// As Spark names a job that is submitted with no name.
    fn of_program(driver: &PodManifest) -> Option<Self> {
        Self::of_main(spark_container::program(driver)?.name)
    }

    fn of_main(class_or_file: &str) -> Option<Self> {
        let name = as_label(class_or_file);
        (!name.is_empty()).then(|| Self::new(&name, NameSource::Program))
    }

    fn of_driver_pod(metadata: &Metadata) -> Option<Self> {
        let (pod, _) = metadata.driver()?;
        // Spark names a pod for its job, so that would tell nothing.
        let is_sparks =
            DEFAULT_NAMES.iter().any(|name| pod.starts_with(name)) && pod.ends_with("-driver");
        (!pod.is_empty() && !is_sparks).then(|| Self::new(pod, NameSource::DriverPod))
    }

    fn from_labels<'a>(label: impl Fn(&str) -> Option<&'a str>) -> Option<Self> {
        let label = |key| label(key).filter(|value| (1..=MAX_LABEL_BYTES).contains(&value.len()));
        let named = |key, source| Some(Self::new(label(key)?, source));
        let task = || {
            let text = format_compact!("{}.{}", label("dag_id")?, label("task_id")?);
            Some(Self::new(&text, NameSource::AirflowTask))
        };
        named("sparkfit.dev/job", NameSource::Label)
            .or_else(|| named("sparkoperator.k8s.io/scheduled-app-name", NameSource::Schedule))
            .or_else(task)
            .or_else(|| named("sparkoperator.k8s.io/connect-name", NameSource::ConnectServer))
            .or_else(|| named("sparkoperator.k8s.io/app-name", NameSource::OperatorApplication))
            .or_else(|| named("spark.operator/spark-app-name", NameSource::OperatorApplication))
            .or_else(|| Self::spark_name(label("spark-app-name")?))
    }

    fn spark_name(label: &str) -> Option<Self> {
        let names_a_job = !label.is_empty() && !DEFAULT_NAMES.contains(&label);
        names_a_job.then(|| Self::new(label, NameSource::SparkName))
    }
}

impl fmt::Display for JobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::text::printable(&self.text))
    }
}

/// The name without the dates, times and ids at its ends, unless that would name no job.
pub fn without_stamps(name: &str) -> &str {
    stamps::strip(name).filter(|rest| !DEFAULT_NAMES.contains(rest)).unwrap_or(name)
}

fn has_default_name(pod: &Metadata) -> bool {
    DEFAULT_NAMES.contains(&&*pod.labels.spark_app_name)
}

/// Spark's id for the application at the gate. Its settings tell, if its pod could not be read.
pub fn gate_application(subject: &Subject) -> Option<&str> {
    let Subject::Gate(submission) = subject else { return None };
    let labelled = subject.driver_pod().map(|driver| driver.metadata.application());
    labelled.or_else(|| submission.settings.text("spark.app.id"))
}

/// `spark.app.name` as Spark writes it into the label `spark-app-name`.
pub fn as_label(name: &str) -> String {
    let mut label = String::new();
    for c in name.trim().chars().flat_map(char::to_lowercase) {
        if c.is_ascii_alphanumeric() {
            label.push(c);
        } else if !label.ends_with('-') {
            label.push('-');
        }
    }
    cut(&label, MAX_LABEL_BYTES).trim_matches('-').into()
}

pub(super) fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The name of a job's record: the job's own if Kubernetes allows that, else one made from it.
pub fn record_name(job: &str) -> Cow<'_, str> {
    let is_allowed = |part: &str| {
        let plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        !part.is_empty() && part.trim_matches('-') == part && part.bytes().all(plain)
    };
    if job.split('.').all(is_allowed) {
        return job.into();
    }
    let name = format!("{}-{:010x}", as_label(job), fingerprint(&[job]) >> 24);
    name.trim_start_matches('-').to_owned().into()
}

/// Stands for a name where the text itself is not needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct NameHash(u64);

impl NameHash {
    pub fn of(parts: &[&str]) -> Self {
        Self(fingerprint(parts))
    }
}

/// A hash that is the same in every build and on every replica: 64-bit FNV-1a.
pub fn fingerprint(parts: &[&str]) -> u64 {
    // No UTF-8 text holds 0xff, so it keeps the parts apart.
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0xff]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn name_of(role: &str, labels: &[(&str, &str)]) -> JobName {
        let usual = [("spark-role", role), ("spark-app-selector", "spark-1")];
        let labels: Value = usual.iter().chain(labels).copied().collect();
        JobName::of(&serde_json::from_value(json!({"labels": labels})).unwrap())
    }

    #[test]
    fn the_first_source_that_is_there_names_the_job() {
        let labels = [
            ("sparkfit.dev/job", "mine"),
            ("sparkoperator.k8s.io/scheduled-app-name", "nightly"),
            ("dag_id", "sales"),
            ("task_id", "load_all"),
            ("sparkoperator.k8s.io/app-name", "kubeflow"),
            ("spark.operator/spark-app-name", "apache"),
            ("spark-app-name", "etl"),
        ];
        let names = (0..=labels.len()).map(|from| name_of("driver", &labels[from..]).to_string());
        assert_eq!(
            names.collect::<Vec<_>>().join(" "),
            "mine nightly sales.load_all kubeflow kubeflow apache etl spark-1"
        );
    }

    #[test]
    fn a_tools_default_and_an_impossible_label_name_no_job() {
        for name in ["arrow-spark", "pyspark-shell", "spark-shell", "", &"a".repeat(64)] {
            assert_eq!(name_of("driver", &[("spark-app-name", name)]).as_str(), "spark-1");
        }
    }

    #[test]
    fn from_the_same_source_the_drivers_label_comes_first() {
        let driver = name_of("driver", &[("spark-app-name", "driver")]);
        let best = |label| name_of("executor", &[(label, "executor")]).or(driver.clone());
        assert_eq!(best("spark-app-name").as_str(), "driver");
        assert_eq!(best("sparkfit.dev/job").as_str(), "executor");
    }

    #[test]
    fn settings_give_the_name_that_their_pods_will_have() {
        let name = |pairs: &[(&str, &str)]| {
            JobName::of_settings(&pairs.iter().copied().collect()).map(|name| name.to_string())
        };
        let stated = ("spark.app.name", " Daily  ETL (v2) ");
        assert_eq!(name(&[stated]).unwrap(), "daily-etl-v2");
        let label = ("spark.kubernetes.executor.label.sparkfit.dev/job", "etl");
        assert_eq!(name(&[stated, label]).unwrap(), "etl");
        assert_eq!(name(&[("spark.app.name", "Spark shell")]), None);
    }

    #[test]
    fn jobs_that_differ_have_records_that_differ() {
        let jobs = ["a-b", "a.b", "a_b", "A_b", "a..b", "-", "../x", "日本"];
        let names = jobs.map(record_name);
        assert_eq!(names[..2], jobs[..2]);
        for (index, name) in names.iter().enumerate() {
            assert_eq!(record_name(name), *name, "it is a valid name");
            assert!(!names[..index].contains(name), "{name}");
        }
    }

    #[test]
    fn a_records_name_never_changes_between_releases() {
        assert_eq!(record_name("sales.load_all"), "sales-load-all-de9105f14f");
    }
}
