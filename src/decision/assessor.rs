//! What the policies say of each finding, and whether anything spares it from a refusal.

use super::circumstances::{Circumstances, Phase};
use crate::checks::{self, Context, Doubt, Finding, FindingKey, Harm, Topic};
use crate::entrances::Subject;
use crate::policy::{Action, Exemption, Mode, Policy, Rules, Strategy};
use crate::workload::{Obstacle, Pod, Role, Workload};

/// Where a workload is judged, which decides what can be repaired and who would see a refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Entrance {
    Pod,
    Resize,
    /// The driver pod exists, and its settings can still be rewritten.
    Gate,
    /// A command or a settings file. It passes if its driver pod and its gate would let it.
    Submission,
    /// The same, from an operator's object.
    Operator,
}

impl Entrance {
    pub fn of(subject: &Subject) -> Self {
        match subject {
            Subject::Pod(_) => Self::Pod,
            Subject::Resize { .. } => Self::Resize,
            Subject::Gate(_) => Self::Gate,
            Subject::Submission(_) | Subject::Unreadable(_) => Self::Submission,
            Subject::Application { .. } => Self::Operator,
        }
    }
}

/// The circumstances and their rules, at one entrance.
#[derive(Clone, Copy)]
pub(super) struct Assessor<'a> {
    pub circumstances: &'a Circumstances<'a>,
    pub rules: &'a Rules<'a>,
    pub context: Context<'a>,
    pub entrance: Entrance,
    /// The findings that the object had before an update.
    pub before_update: Option<&'a [Finding]>,
    /// The findings that hold on the job's likeliest version, and not on every one.
    pub of_one_version: &'a [FindingKey],
    /// The executor asks for no more than its running application already has.
    pub keeps_precedent: bool,
}

#[derive(Clone)]
pub(super) struct Assessment<'a> {
    pub finding: Finding,
    pub action: Action,
    /// The policy that chose the action or states the bound.
    pub policy: Option<&'a Policy>,
    /// One that lifts it, and the policy that grants that.
    pub exemption: Option<(&'a Policy, &'a Exemption)>,
    pub mercy: Option<Mercy>,
}

/// Why a finding is not refused, even if its action says so and no repair clears it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mercy {
    /// Its application is running.
    Precedent,
    /// Another webhook, or an operator's defaults, may yet put it right.
    InDoubt,
    /// It would not hold on another version that the job may run on.
    OtherVersion,
    /// Nobody sees an executor's refusal, and this one would run.
    WouldRun,
    /// An update neither causes it nor makes it worse.
    AlreadyThere,
    /// This subject is never refused, or not in this phase of admission.
    NotHere,
}

impl Assessment<'_> {
    /// Whether the policies want it repaired or refused.
    pub fn blocks(&self) -> bool {
        self.action.blocks() && self.exemption.is_none()
    }

    /// Whether it is refused unless a repair clears it.
    pub fn refuses(&self) -> bool {
        self.blocks() && self.mercy.is_none()
    }

    /// Whether it speaks against a fix, to a job that had the `earlier` findings. Advice does not,
    /// nor do today's nodes unless a policy enforces them.
    pub fn is_worse_than<'f>(&self, earlier: impl Iterator<Item = &'f Finding>) -> bool {
        self.action != Action::Advise
            && self.exemption.is_none()
            && !self.finding.check.only_warns()
            && (self.finding.topic != Topic::Nodes || self.blocks())
            && self.finding.is_new_or_worse(earlier)
    }
}

impl<'a> Assessor<'a> {
    pub fn new(rules: &'a Rules<'a>, circumstances: &'a Circumstances<'a>) -> Self {
        Self {
            circumstances,
            rules,
            context: Context {
                namespace: circumstances.namespace,
                nodes: circumstances.nodes,
                kills: circumstances.rescue.kills,
                cores_per_cpu: rules.cores_per_cpu(),
                bounds: rules.bounds(),
            },
            entrance: Entrance::Pod,
            before_update: None,
            of_one_version: &[],
            keeps_precedent: false,
        }
    }

    pub fn at(self, entrance: Entrance) -> Self {
        Self { entrance, before_update: None, of_one_version: &[], ..self }
    }

    /// A running application's executors are never shrunk further.
    pub fn strategy(self) -> Strategy {
        if self.keeps_precedent { Strategy::RaiseLimits } else { self.rules.strategy() }
    }

    /// Whether repairs are made in the object under review, and not in pods that are yet to come.
    pub fn repairs_at_once(self) -> bool {
        self.entrance == Entrance::Pod
            || (self.entrance == Entrance::Gate && self.strategy() == Strategy::ShrinkSpark)
    }

    pub fn findings(self, workload: &Workload) -> Vec<Finding> {
        checks::run(workload, self.context, |check| self.rules.may_report(check))
    }

    /// `None` if the policies ignore it.
    pub fn assess(self, finding: Finding, workload: &Workload) -> Option<Assessment<'a>> {
        let fails_closed = finding.doubt == Some(Doubt::NotJudged(Obstacle::FailedLookup))
            && self.circumstances.fail_closed
            && self.circumstances.mode == Mode::Enforce;
        let (action, policy) =
            if fails_closed { (Action::Deny, None) } else { self.rules.action(&finding) };
        let exemption = match action {
            Action::Ignore => return None,
            _ if fails_closed || action == Action::Advise => None,
            _ => self.rules.exemption(finding.check.id),
        };
        let executor = workload.pod(Role::Executor).filter(|_| self.entrance == Entrance::Pod);
        let mercy = self.mercy(&finding, action, executor);
        Some(Assessment { finding, action, policy, exemption, mercy })
    }

    /// `executor` is the pod under review, if it is one.
    fn mercy(self, finding: &Finding, action: Action, executor: Option<&Pod>) -> Option<Mercy> {
        let circumstances = self.circumstances;
        let is_over_limit = finding.doubt == Some(Doubt::NotJudged(Obstacle::OverLimit));
        let is_in_doubt = match (finding.doubt, self.entrance) {
            (Some(Doubt::MissingField), Entrance::Pod) => {
                executor.is_some() || circumstances.phase == Phase::Mutate
            }
            (Some(Doubt::MissingField), entrance) => entrance != Entrance::Submission,
            (Some(Doubt::MissingSetting), entrance) => entrance == Entrance::Operator,
            _ => false,
        };
        let limit_may_rise = finding.topic == Topic::HeapInLimit
            && executor.is_some_and(|pod| pod.launched_by_kubeflow);
        let would_run = executor.is_some() && (finding.harm != Harm::Stops || limit_may_rise);

        // /validate may reach a replica that does not yet know the precedent by which /mutate
        // admitted an executor, so it never refuses one.
        if circumstances.warns_only
            || (executor.is_some() && circumstances.phase == Phase::Validate)
        {
            Some(Mercy::NotHere)
        } else if self.keeps_precedent || (is_over_limit && circumstances.precedent.is_some()) {
            Some(Mercy::Precedent)
        } else if (is_over_limit && circumstances.is_update)
            || self.before_update.is_some_and(|old| !finding.is_new_or_worse(old.iter()))
        {
            Some(Mercy::AlreadyThere)
        } else if self.of_one_version.contains(&finding.key()) {
            Some(Mercy::OtherVersion)
        } else if is_in_doubt {
            Some(Mercy::InDoubt)
        } else if would_run && action != Action::Deny {
            Some(Mercy::WouldRun)
        } else {
            None
        }
    }
}
