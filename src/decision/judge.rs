//! The one call that `serve`, `check` and `audit` all make.

use jiff::Timestamp;

use super::{Decision, Entrance, decide};
use crate::checks::{self, Context, Finding};
use crate::entrances::Subject;
use crate::namespace::Namespace;
use crate::policy::{Mode, Policies, Rules};
use crate::spark::Submission;
use crate::workload::{Pod, Problems, Workload};

/// Everything beside the subject that a decision depends on.
#[derive(Clone, Copy)]
pub struct Circumstances<'a> {
    pub namespace_name: &'a str,
    pub namespace: &'a Namespace,
    pub policies: &'a Policies,
    pub now: Timestamp,
    pub mode: Mode,
    /// The webhook shows no advice, and so need not compose any.
    pub shows_advice: bool,
    /// Leaves out the policies that came into force at or after this moment.
    pub policies_before: Option<Timestamp>,
}

impl<'a> Circumstances<'a> {
    /// Those of `check`: the policies are enforced, and advice is given.
    pub fn new(
        namespace_name: &'a str,
        namespace: &'a Namespace,
        policies: &'a Policies,
        now: Timestamp,
    ) -> Self {
        Self {
            namespace_name,
            namespace,
            policies,
            now,
            mode: Mode::Enforce,
            shows_advice: true,
            policies_before: None,
        }
    }

    pub fn rules(&self) -> Rules<'a> {
        let labels = self.namespace.labels.as_deref();
        let rules = self.policies.rules(self.namespace_name, labels, self.mode, self.now);
        let rules = self.policies_before.and_then(|moment| rules.before(moment)).unwrap_or(rules);
        if self.shows_advice { rules } else { rules.without_advice() }
    }
}

/// The rules of one namespace, ready for use on any number of workloads.
#[derive(Clone, Copy)]
pub(super) struct Judge<'a> {
    pub rules: &'a Rules<'a>,
    pub context: Context<'a>,
}

pub fn judge(subject: &Subject, circumstances: &Circumstances) -> Decision {
    let rules = circumstances.rules();
    let judge = Judge { rules: &rules, context: rules.context(circumstances.namespace) };
    let alone = |pod: &Pod| Workload { pods: vec![pod.clone()], ..Workload::default() };
    match subject {
        Subject::Pod(pod) => decide(alone(pod), Entrance::Pod, None, judge),
        Subject::Resize { old, new } => {
            decide(alone(new), Entrance::Resize, Some(&judge.findings(&alone(old))), judge)
        }
        Subject::Gate(submission) => judge.on_mildest_version(submission, None, Entrance::Gate),
        Subject::Submission { submission, old } => {
            judge.on_mildest_version(submission, old.as_deref(), Entrance::Forecast)
        }
        Subject::Unreadable(problem) => {
            let problems = Problems { unreadable: vec![problem.clone()], ..Problems::default() };
            decide(Workload { problems, ..Workload::default() }, Entrance::Forecast, None, judge)
        }
    }
}

impl Judge<'_> {
    pub fn findings(self, workload: &Workload) -> Vec<Finding> {
        checks::run(workload, self.context, |check| self.rules.may_report(check))
    }

    /// Where the version is in doubt, only what is wrong on every version is refused.
    fn on_mildest_version(
        self,
        submission: &Submission,
        old: Option<&Submission>,
        entrance: Entrance,
    ) -> Decision {
        let namespace = self.context.namespace;
        let on = |version| {
            // The old job is judged on the new version, so that a new image alone is never refused.
            let excused = old.map(|old| self.findings(&old.forecast(version, namespace)));
            let decision =
                decide(submission.forecast(version, namespace), entrance, excused.as_deref(), self);
            Decision { version: Some(version), ..decision }
        };
        let severity = |decision: &Decision| (decision.refused().count(), decision.intervenes());
        let mut mildest = on(submission.versions.likeliest());
        for version in submission.versions.others() {
            if !mildest.intervenes() {
                break;
            }
            mildest = std::cmp::min_by_key(mildest, on(version), severity);
        }
        mildest
    }
}
