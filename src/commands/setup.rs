//! What `check`, `audit` and `why` share: the way to a cluster, how a job is judged, and progress.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::ProgressBar;
use jiff::Timestamp;
use kube::Client;

use crate::cluster::client;
use crate::cluster::survey::Survey;
use crate::decision::rescue::Rescue;
use crate::decision::{self, Circumstances, Decision, Oversized};
use crate::entrances::Subject;
use crate::jobs::Record;
use crate::namespace::Namespace;
use crate::policy::Undecided;

/// A run that is over sooner shows no progress.
const QUIET_START: Duration = Duration::from_millis(300);

static PROGRESS: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::new_spinner);

#[derive(clap::Args)]
pub struct Kubeconfig {
    /// The kubeconfig file [default: the one that kubectl finds]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Kubeconfig {
    /// Runs `work` to its end, with a client that has the user's own rights.
    pub fn with_client<T>(
        &self,
        work: impl AsyncFnOnce(&Client) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let (file, context) = (self.kubeconfig.as_deref(), self.context.as_deref());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let result =
            runtime.block_on(async { work(&client::for_user(file, context).await?).await });
        clear_progress();
        result
    }
}

/// A job, as if it were submitted at `now`.
pub struct Question<'a> {
    pub subject: &'a Subject,
    pub namespace: &'a str,
    pub job: Option<&'a str>,
    pub now: Timestamp,
    pub shows_advice: bool,
}

impl Question<'_> {
    /// Where the namespace's labels are not known, `verdict` must be the same under any.
    pub fn judge<V: PartialEq>(
        &self,
        survey: &Survey,
        verdict: impl Fn(&Decision) -> V,
    ) -> Result<Decision, Undecided> {
        self.judge_knowing(Rescue::default(), survey, verdict)
    }

    /// The same, with what is known of the job's kills and its other pods.
    pub fn judge_knowing<V: PartialEq>(
        &self,
        rescue: Rescue,
        survey: &Survey,
        verdict: impl Fn(&Decision) -> V,
    ) -> Result<Decision, Undecided> {
        let Self { subject, namespace: name, job, now, shows_advice } = *self;
        let nodes = survey.namespaces.nodes();
        let within = |namespace: &Namespace| {
            let circumstances = Circumstances::new(name, namespace, &survey.policies, now);
            let circumstances = Circumstances { nodes, job, rescue, shows_advice, ..circumstances };
            decision::judge(subject, &circumstances)
        };
        survey.policies.judge_in(name, &survey.namespaces.get(name), within, verdict)
    }
}

/// The smaller size that a job's record allows. There is none if that depends on unknown labels.
pub fn oversized(
    survey: &Survey,
    name: &str,
    record: &Record,
    subject: Option<&Subject>,
    now: Timestamp,
) -> Option<Oversized> {
    let (nodes, job) = (survey.namespaces.nodes(), Some(&*record.job));
    let within = |namespace: &Namespace| {
        let circumstances = Circumstances::new(name, namespace, &survey.policies, now);
        decision::oversized(record, subject, &Circumstances { nodes, job, ..circumstances })
    };
    let fix = |it: &Option<Oversized>| it.as_ref().map(|it| it.ruling.finding.fixes.clone());
    survey.policies.judge_in(name, &survey.namespaces.get(name), within, fix).ok()?
}

/// On standard error, if that is a terminal.
pub fn show_progress(line: impl Display) {
    if PROGRESS.elapsed() > QUIET_START {
        PROGRESS.set_message(line.to_string());
    }
}

pub fn clear_progress() {
    PROGRESS.finish_and_clear();
}
