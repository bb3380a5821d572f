//! The one table of the kinds of object that sparkfit reads.

use serde_json::Value;

use super::operators::{Schema, apache, kubeflow, kubeflow_connect, stackable};
use super::{Subject, namespace, templates};
use crate::spark::Submission;

/// Stands for every group that has no row of its own for a kind.
const ANY_GROUP: &str = "*";

pub struct Kind {
    /// Empty for the core group, and `*` for a vendor's.
    pub group: &'static str,
    /// Those whose fields are known, the newest first.
    pub versions: &'static [&'static str],
    pub name: &'static str,
    pub reader: Reader,
}

/// What an object of a kind is turned into.
#[derive(Clone, Copy)]
pub enum Reader {
    Pod,
    /// A driver's settings, or its executors' template.
    ConfigMap,
    /// The submission that an operator would make of it.
    Application(fn(&Value, Schema) -> Submission),
    /// Whatever the pod templates in it start. The webhook waits for their pods.
    Templates(fn(&Value) -> Vec<Subject>),
    /// Not Spark's: a fact about the namespace of this name. An error names the field at fault.
    Namespace(fn(&Value) -> namespace::Stated),
}

const BUILT_IN: &[&str] = &["v1", "v1beta2", "v1beta1"];
const APACHE: &[&str] = &["v1", "v1beta1", "v1alpha1"];
const ALPHA: &[&str] = &["v1alpha1"];
const KUBEFLOW: &[&str] = &["v1beta2", "v1beta1"];

const TEMPLATE: Reader = Reader::Templates(|it| templates::at(it, "spec.template"));
const SCHEDULED_TEMPLATE: Reader =
    Reader::Templates(|it| templates::at(it, "spec.jobTemplate.spec.template"));
const STEPS: Reader = Reader::Templates(|it| templates::steps_at(it, "spec.templates"));
const SCHEDULED_STEPS: Reader =
    Reader::Templates(|it| templates::steps_at(it, "spec.workflowSpec.templates"));
const APPLICATION: Reader = Reader::Application(kubeflow::application);
const SCHEDULED_APPLICATION: Reader = Reader::Application(kubeflow::scheduled_application);

/// The first row that matches wins.
#[rustfmt::skip]
pub static KINDS: &[Kind] = &[
    core("Pod", Reader::Pod),
    core("ConfigMap", Reader::ConfigMap),
    core("Namespace", Reader::Namespace(namespace::labels)),
    core("LimitRange", Reader::Namespace(namespace::limit_range)),
    core("ResourceQuota", Reader::Namespace(namespace::quota)),
    core("Node", Reader::Namespace(namespace::node)),

    core("ReplicationController", TEMPLATE),
    row("apps", BUILT_IN, "Deployment", TEMPLATE),
    row("apps", BUILT_IN, "StatefulSet", TEMPLATE),
    row("apps", BUILT_IN, "DaemonSet", TEMPLATE),
    row("apps", BUILT_IN, "ReplicaSet", TEMPLATE),
    row("batch", BUILT_IN, "Job", TEMPLATE),
    row("batch", BUILT_IN, "CronJob", SCHEDULED_TEMPLATE),
    row("extensions", BUILT_IN, "Deployment", TEMPLATE),
    row("apps.openshift.io", &["v1"], "DeploymentConfig", TEMPLATE),
    row("argoproj.io", ALPHA, "Rollout", TEMPLATE),
    row("argoproj.io", ALPHA, "Workflow", STEPS),
    row("argoproj.io", ALPHA, "WorkflowTemplate", STEPS),
    row("argoproj.io", ALPHA, "CronWorkflow", SCHEDULED_STEPS),

    row(kubeflow::GROUP, KUBEFLOW, "SparkApplication", APPLICATION),
    row(kubeflow::GROUP, KUBEFLOW, "ScheduledSparkApplication", SCHEDULED_APPLICATION),
    row(kubeflow::GROUP, ALPHA, "SparkConnect", Reader::Application(kubeflow_connect::server)),
    row("spark.apache.org", APACHE, "SparkApplication", Reader::Application(apache::application)),
    row("spark.apache.org", APACHE, "SparkCluster", Reader::Templates(apache::cluster)),
    row("spark.stackable.tech", ALPHA, "SparkApplication", Reader::Application(stackable::application)),
    row(ANY_GROUP, KUBEFLOW, "SparkApplication", APPLICATION),
    row(ANY_GROUP, KUBEFLOW, "ScheduledSparkApplication", SCHEDULED_APPLICATION),
];

const fn core(name: &'static str, reader: Reader) -> Kind {
    row("", &["v1"], name, reader)
}

const fn row(
    group: &'static str,
    versions: &'static [&'static str],
    name: &'static str,
    reader: Reader,
) -> Kind {
    Kind { group, versions, name, reader }
}

impl Kind {
    pub fn find(group: &str, version: &str, name: &str) -> Option<&'static Self> {
        let kind = KINDS
            .iter()
            .find(|kind| kind.name == name && (kind.group == group || kind.group == ANY_GROUP))?;
        // People leave `apiVersion: v1` out of templates, and the core group has no other.
        (kind.group.is_empty() || kind.versions.contains(&version)).then_some(kind)
    }

    /// By a manifest's `apiVersion` and `kind`.
    pub fn stated(api_version: &str, name: &str) -> Option<&'static Self> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self::find(group, version, name)
    }
}
