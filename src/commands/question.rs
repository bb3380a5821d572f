//! How `check`, `audit` and `why` judge a job against a survey of its cluster.

use jiff::Timestamp;

use crate::checks::Census;
use crate::cluster::survey::Survey;
use crate::decision::rescue::Rescue;
use crate::decision::{self, Circumstances, Decision, Oversized};
use crate::entrances::Subject;
use crate::jobs::Record;
use crate::namespace::Namespace;
use crate::policy::Undecided;

/// A job, as if it were submitted at `now`.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub survey: &'a Survey,
    pub namespace: &'a str,
    pub job: Option<&'a str>,
    pub now: Timestamp,
}

impl Question<'_> {
    /// If the namespace's labels are not known, `verdict` must be the same whatever they are.
    pub fn judge<V: PartialEq>(
        self,
        subject: &Subject,
        rescue: Rescue,
        shows_advice: bool,
        verdict: impl Fn(&Decision) -> V,
    ) -> Result<Decision, Undecided> {
        let judge = |namespace: &Namespace| {
            decision::judge(
                subject,
                &Circumstances { rescue, shows_advice, ..self.within(namespace) },
            )
        };
        let Survey { namespaces, policies, .. } = self.survey;
        policies.judge_in(self.namespace, &namespaces.get(self.namespace), judge, verdict)
    }

    /// What keeps the application of this id waiting. That only warns, so labels need not be known.
    pub fn waits(self, census: &Census, id: &str) -> Decision {
        let namespace = self.survey.namespaces.get(self.namespace);
        decision::judge_running(census, id, &self.within(&namespace))
    }

    /// The smaller size that the job's record allows. There is none if it depends on unknown labels.
    pub fn oversized(self, record: &Record, subject: Option<&Subject>) -> Option<Oversized> {
        let job = Some(&*record.job);
        let judge = |namespace: &Namespace| {
            decision::oversized(record, subject, &Circumstances { job, ..self.within(namespace) })
        };
        let fix = |it: &Option<Oversized>| it.as_ref().map(|it| it.ruling.finding.fixes.clone());
        let Survey { namespaces, policies, .. } = self.survey;
        policies.judge_in(self.namespace, &namespaces.get(self.namespace), judge, fix).ok()?
    }

    fn within<'a>(&'a self, namespace: &'a Namespace) -> Circumstances<'a> {
        let plain = Circumstances::new(self.namespace, namespace, &self.survey.policies, self.now);
        Circumstances { nodes: self.survey.namespaces.nodes(), job: self.job, ..plain }
    }
}
