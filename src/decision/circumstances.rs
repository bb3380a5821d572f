use jiff::Timestamp;

use crate::amount::Memory;
use crate::jobs::{Commitments, Declared, Fleet, Kill, Kills, Precedent, Recalled};
use crate::manifest::status::Cause;
use crate::namespace::{Namespace, Nodes};
use crate::policy::{Mode, Policies, Rules};
use crate::workload::Pod;

/// Everything beside the subject that a decision depends on.
#[derive(Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "each is independent of the others")]
pub struct Circumstances<'a> {
    pub namespace_name: &'a str,
    pub namespace: &'a Namespace,
    pub nodes: &'a Nodes,
    /// The job's name, where it has one.
    pub job: Option<&'a str>,
    pub policies: &'a Policies,
    pub now: Timestamp,
    pub mode: Mode,
    pub phase: Phase,
    /// For an executor: that of its application and resource profile.
    pub precedent: Option<Precedent>,
    pub rescue: Rescue<'a>,
    /// The object exists already.
    pub is_update: bool,
    /// A submission that a failed look-up leaves unjudged is refused.
    pub fail_closed: bool,
    /// The subject is never refused or repaired, under any policy.
    pub warns_only: bool,
    /// False for the webhook, which shows no advice and so need not search for its fixes.
    pub shows_advice: bool,
}

/// The part of admission that is deciding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It repairs, refuses and warns. Other webhooks may still change the object.
    Mutate,
    /// It refuses what is still wrong after every mutating webhook, and repeats no warning.
    Validate,
    /// Both, with no other webhook between them.
    Whole,
}

impl<'a> Circumstances<'a> {
    /// Those of `check`: a new object, policies that are enforced, and advice.
    pub fn new(
        namespace_name: &'a str,
        namespace: &'a Namespace,
        policies: &'a Policies,
        now: Timestamp,
    ) -> Self {
        Self {
            namespace_name,
            namespace,
            nodes: Nodes::UNKNOWN,
            job: None,
            policies,
            now,
            mode: Mode::Enforce,
            phase: Phase::Whole,
            precedent: None,
            rescue: Rescue::default(),
            is_update: false,
            fail_closed: false,
            warns_only: false,
            shows_advice: true,
        }
    }

    pub fn rules(&self) -> Rules<'a> {
        let labels = self.namespace.labels.as_deref();
        let rules =
            self.policies.rules(self.namespace_name, labels, self.mode, self.now).for_job(self.job);
        if self.shows_advice { rules } else { rules.without_advice() }
    }
}

/// What is known of the subject's job, for its rescue.
#[derive(Clone, Copy)]
pub struct Rescue<'a> {
    /// `oom-killed` is patched unless a policy says otherwise.
    pub by_default: bool,
    pub kills: &'a Kills,
    /// For a pod: its application's pods.
    pub fleet: Fleet,
    pub commitments: Commitments,
    /// The memory limit that the pod says it had before an earlier review grew it.
    pub grown_from: Option<Memory>,
}

impl Default for Rescue<'_> {
    fn default() -> Self {
        Self {
            by_default: false,
            kills: Kills::NONE,
            fleet: Fleet::default(),
            commitments: Commitments::default(),
            grown_from: None,
        }
    }
}

impl<'a> Rescue<'a> {
    pub fn new(by_default: bool, recalled: &'a Recalled) -> Self {
        let &Recalled { ref kills, fleet, commitments, .. } = recalled;
        Self { by_default, kills, fleet, commitments, grown_from: None }
    }

    pub(super) fn kill(&self, cause: Cause, pod: &Pod) -> Option<&Kill> {
        self.kills.find(cause, Declared::of(pod)?)
    }
}
