//! The policy's fields. Their comments are what `kubectl explain` prints.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::field::Field;
use super::scalars::{CheckId, MaxCoresPerCpu, MaxGrowth, MemoryBound, checks_schema};
use super::selector::Selector;
use crate::checks::Severity;
use crate::text;

const MAX_HELP_CHARS: usize = 300;

/// Rules for the CPU and memory of Spark pods. Every policy that matches a namespace applies there.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PolicySpec {
    /// The namespaces in which it applies. If absent, all of them.
    pub namespace_selector: Selector,
    /// Where policies disagree, the highest priority wins, then the first name. Bounds never
    /// disagree: each is judged on its own. The default is 0.
    pub priority: i32,
    /// Replaces the action of every check whose default is enforce. One of: enforce (refuse at
    /// submission, repair executors), deny (always refuse), patch (repair where possible, else
    /// refuse), warn, advise (shown only by check and audit), ignore.
    pub action: Option<Action>,
    /// How pods are repaired: raise-limits (the default) never changes what the job does, and
    /// shrink-spark never grants more than was set.
    pub repair: Option<Strategy>,
    /// The action for single checks, by id. It beats `action`.
    #[schemars(schema_with = "checks_schema")]
    pub checks: BTreeMap<CheckId, Action>,
    /// How many of Spark's cores may share one CPU of the limit. The default is 1.
    pub max_cores_per_cpu: Option<MaxCoresPerCpu>,
    /// Bounds on the driver pod.
    pub driver: PodBounds,
    /// Bounds on each executor pod.
    pub executor: PodBounds,
    /// Bounds on the driver plus the most executors that a job may run. A job with no cap on its
    /// executors breaks any of them.
    pub application: ApplicationBounds,
    /// The names of other policies. Where this policy applies, each bound that it states and
    /// enforces takes the place of that bound of theirs. Their other bounds stay.
    #[schemars(length(max = 100))]
    pub replaces: Vec<String>,
    /// Limits on the memory that jobs are given after an OOM kill.
    pub rescue: RescueLimits,
    /// Checks that are lifted in single namespaces or for single jobs, whichever policy raised them.
    #[schemars(length(max = 1000))]
    pub exemptions: Vec<Exemption>,
    /// A line of text, such as where to ask. It ends each refusal in the namespaces that this policy selects.
    #[schemars(length(max = MAX_HELP_CHARS))]
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Enforce,
    Deny,
    Patch,
    Warn,
    Advise,
    Ignore,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    #[default]
    RaiseLimits,
    ShrinkSpark,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "!has(self.minCores) || !has(self.maxCores) || self.minCores <= self.maxCores",
        "fieldPath": ".minCores",
        "message": "must not be above maxCores",
    },
    {
        "rule": "!has(self.minMemory) || !has(self.maxMemory) || !isQuantity(string(self.minMemory)) || !isQuantity(string(self.maxMemory)) || !quantity(string(self.minMemory)).isGreaterThan(quantity(string(self.maxMemory)))",
        "fieldPath": ".minMemory",
        "message": "must not be above maxMemory",
    },
]))]
pub struct PodBounds {
    /// The fewest cores that Spark may be given.
    pub min_cores: Option<u32>,
    /// The most cores. It counts the larger of Spark's cores and the CPU request.
    pub max_cores: Option<u32>,
    /// The smallest memory limit of the Spark container, such as 4Gi.
    pub min_memory: Option<MemoryBound>,
    /// The largest memory limit of the Spark container, such as 32Gi.
    pub max_memory: Option<MemoryBound>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[expect(clippy::struct_field_names, reason = "they are the API's")]
pub struct ApplicationBounds {
    /// The most executors.
    pub max_executors: Option<u32>,
    /// The most cores in all. Each pod counts the larger of Spark's cores and its CPU request.
    pub max_cores: Option<u32>,
    /// The most memory in all, by the Spark containers' limits, such as 2Ti.
    pub max_memory: Option<MemoryBound>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RescueLimits {
    /// The most that a container's memory limit may grow to, as a multiple of the declared one.
    /// The default is 3, and 1 allows no growth.
    pub max_growth: Option<MaxGrowth>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exemption {
    /// The namespace's name. It need not match this policy's selector.
    #[schemars(length(min = 1, max = 63))]
    pub namespace: String,
    /// One job's name, as `kubectl get sparkjobrecords` shows it. If absent, every job.
    #[serde(default)]
    #[schemars(length(min = 1))]
    pub job: Option<String>,
    /// The ids of the checks to lift.
    #[schemars(length(min = 1))]
    pub checks: Vec<CheckId>,
    /// Why. It goes into the audit log whenever the exemption is used.
    #[schemars(length(min = 1))]
    pub reason: String,
    /// When it ends, such as 2027-06-30T00:00:00Z. If absent, never.
    #[serde(default)]
    pub expires: Option<Timestamp>,
}

impl Exemption {
    /// When it ended, if it has.
    pub fn ended(&self, now: Timestamp) -> Option<Timestamp> {
        self.expires.filter(|&end| end <= now)
    }
}

/// Whom it is for.
impl fmt::Display for Exemption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(job) = &self.job {
            write!(f, "job {} in ", text::name(job))?;
        }
        write!(f, "namespace {}", text::name(&self.namespace))
    }
}

impl Action {
    /// Whether a finding must be repaired or refused.
    pub fn blocks(self) -> bool {
        matches!(self, Self::Enforce | Self::Deny | Self::Patch)
    }
}

impl From<Severity> for Action {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Enforce => Self::Enforce,
            Severity::Warn => Self::Warn,
            Severity::Advise => Self::Advise,
        }
    }
}

impl PolicySpec {
    /// What no single field shows. The error names the field.
    pub(super) fn validate(&self) -> Result<(), String> {
        for (floor, ceiling) in Field::all().filter_map(|it| Some((it, it.ceiling()?))) {
            if self.stated(floor).zip(self.stated(ceiling)).is_some_and(|(min, max)| min > max) {
                return Err(format!("spec.{floor}: must not be above {}", ceiling.bound));
            }
        }
        for (index, exemption) in self.exemptions.iter().enumerate() {
            let empty = [
                ("namespace", exemption.namespace.is_empty()),
                ("job", exemption.job.as_ref().is_some_and(String::is_empty)),
                ("checks", exemption.checks.is_empty()),
                ("reason", exemption.reason.is_empty()),
            ];
            if let Some((field, _)) = empty.into_iter().find(|&(_, empty)| empty) {
                return Err(format!("spec.exemptions[{index}].{field}: must not be empty"));
            }
        }
        if self.help.as_ref().is_some_and(|help| help.chars().count() > MAX_HELP_CHARS) {
            return Err(format!("spec.help: must not be longer than {MAX_HELP_CHARS} characters"));
        }
        self.namespace_selector.validate()
    }
}
