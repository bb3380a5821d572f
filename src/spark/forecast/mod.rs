//! The pods that a version of Spark will build for a job.

mod cpu;
mod driver;
mod executor;
mod ignored;
mod memory;
mod pod_builder;
mod scale;

use self::memory::Extras;
use self::pod_builder::PodBuilder;
use super::env::Budget;
use super::{Launch, Master, Submission, Version, keys, values};
use crate::amount::Memory;
use crate::namespace::Namespace;
use crate::text;
use crate::workload::{Edit, InputPart, Invalid, Pod, Problems, Scale, Unreadable, Workload};

/// One job, on one version, in one namespace.
#[derive(Clone, Copy)]
struct Forecast<'a> {
    submission: &'a Submission,
    version: Version,
    namespace: &'a Namespace,
    master: Master,
    budget: &'a Budget,
    /// Size the driver from the settings even if its pod exists, as a new submission would.
    rebuilds_driver: bool,
}

impl Submission {
    /// `version` is that of the Spark in the image.
    pub fn forecast(&self, version: Version, namespace: &Namespace) -> Workload {
        self.build(version, namespace, false)
    }

    /// The forecast for the same job, submitted again with these edits.
    pub fn resubmit(
        &self,
        edits: &[Edit],
        rebuilds_driver: bool,
        version: Version,
        namespace: &Namespace,
    ) -> Workload {
        let mut edited = self.clone();
        let elsewhere: Vec<Edit> =
            edits.iter().filter(|edit| !edited.settings.follow(edit)).cloned().collect();
        let mut workload = edited.build(version, namespace, rebuilds_driver);
        workload.follow(&elsewhere);
        workload
    }

    fn build(&self, version: Version, namespace: &Namespace, rebuilds_driver: bool) -> Workload {
        let (master, budget) = (Master::of_driver(&self.settings), &Budget::default());
        let forecast =
            Forecast { submission: self, version, namespace, master, budget, rebuilds_driver };
        let mut workload =
            Workload { whole: true, problems: self.problems.clone(), ..Workload::default() };

        let driver = forecast.driver();
        let mut executor = None;
        if forecast.has_executors() {
            let (scale, initial) = forecast.scale(&mut workload.problems);
            if !matches!(&scale, Scale::Executors(count) if count.value == 0) {
                executor = Some(forecast.executor(&driver));
            }
            (workload.scale, workload.initial_executors) = (Some(scale), initial);
        }
        workload.pods = [driver].into_iter().chain(executor).collect();

        if master == Master::Mesos && !version.has_mesos() {
            let reason = format!("Spark {version} cannot run on Mesos");
            let invalid = Invalid::new(self.settings.origin(keys::MASTER), reason);
            workload.problems.invalid.push(invalid);
        }
        forecast.reject_comments(&mut workload.problems);
        workload.problems.ignored.extend(forecast.ignored_settings());
        workload
    }
}

impl Forecast<'_> {
    /// Whether Spark builds the driver's pod.
    fn in_cluster_mode(self) -> bool {
        matches!(self.submission.launch, Launch::Cluster | Launch::Pod(..))
    }

    /// Reports a comment after the master or the deploy mode. Other values fail to parse with one.
    fn reject_comments(self, problems: &mut Problems) {
        let settings = &self.submission.settings;
        let has_comment = |text: &str| text.contains(" #");
        for key in [keys::MASTER, keys::DEPLOY_MODE] {
            // The fix repeats the value, which must not be a URL with a password.
            if settings
                .text(key)
                .is_some_and(|it| has_comment(it) && text::without_credentials(it) == it)
            {
                settings.read(key, problems, |text| {
                    if has_comment(text) {
                        Err(values::reject("it has a comment", ""))
                    } else {
                        Ok(())
                    }
                });
            }
        }
    }

    fn has_executors(self) -> bool {
        match self.master {
            Master::Kubernetes => true,
            Master::Local => false,
            // A driver pod that uses another cluster manager has executors, but they are not ours.
            _ if self.in_cluster_mode() => false,
            Master::Standalone | Master::Mesos | Master::Other => true,
            Master::Unknown => {
                self.submission.settings.iter().any(|(key, _)| key.starts_with("spark.executor."))
            }
        }
    }

    /// The same job as the Spark that builds its driver's pod sees it.
    fn as_submitted(self) -> Self {
        let oldest = self.submission.operator.map(super::Operator::oldest_spark);
        Self { version: oldest.map_or(self.version, |oldest| oldest.max(self.version)), ..self }
    }

    fn size(self, pod: &mut Pod, builder: &PodBuilder, heap: Option<Memory>, extras: &Extras) {
        let (settings, keys) = (&self.submission.settings, keys::of(pod.role));
        if settings.text(keys.excluded_steps).is_some_and(|steps| steps.contains(".Basic")) {
            let why = format!("{} leaves it to a step that is not Spark's", keys.excluded_steps);
            pod.problems.unreadable.push(Unreadable::new(InputPart::PodSize(pod.role), why));
            (pod.cpu, pod.memory, pod.template_limit) = Default::default();
            return;
        }
        self.size_cpu(pod, builder.template_cpu_request());
        self.size_memory(pod, heap, extras);
    }
}
