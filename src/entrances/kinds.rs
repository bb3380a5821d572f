//! The one table of the kinds of object that sparkfit reads.

use serde_json::Value;

use super::{namespace, operators};
use crate::namespace::Fact;
use crate::spark::Submission;

pub struct Kind {
    /// Empty for the core group.
    pub group: &'static str,
    /// Those whose fields are known, the newest first.
    pub versions: &'static [&'static str],
    pub name: &'static str,
    pub plural: &'static str,
    pub reader: Reader,
}

/// What an object of a kind is turned into.
#[derive(Clone, Copy)]
pub enum Reader {
    Pod,
    /// A driver's settings, or its executors' template.
    ConfigMap,
    /// The submission that an operator would make of it.
    Application(fn(&Value) -> Submission),
    /// Not Spark's: a fact about the namespace of this name. An error names the field at fault.
    Namespace(fn(&Value) -> Result<(String, Fact), String>),
}

pub static KINDS: &[Kind] = &[
    core("Pod", "pods", Reader::Pod),
    core("ConfigMap", "configmaps", Reader::ConfigMap),
    core("Namespace", "namespaces", Reader::Namespace(namespace::labels)),
    core("LimitRange", "limitranges", Reader::Namespace(namespace::limit_range)),
    core("ResourceQuota", "resourcequotas", Reader::Namespace(namespace::quota)),
    Kind {
        group: "sparkoperator.k8s.io",
        versions: &["v1beta2"],
        name: "SparkApplication",
        plural: "sparkapplications",
        reader: Reader::Application(operators::kubeflow::application),
    },
    Kind {
        group: "sparkoperator.k8s.io",
        versions: &["v1beta2"],
        name: "ScheduledSparkApplication",
        plural: "scheduledsparkapplications",
        reader: Reader::Application(operators::kubeflow::scheduled_application),
    },
    Kind {
        group: "spark.apache.org",
        versions: &["v1", "v1beta1", "v1alpha1"],
        name: "SparkApplication",
        plural: "sparkapplications",
        reader: Reader::Application(operators::apache::application),
    },
];

const fn core(name: &'static str, plural: &'static str, reader: Reader) -> Kind {
    Kind { group: "", versions: &["v1"], name, plural, reader }
}

impl Kind {
    pub fn find(group: &str, version: &str, name: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| {
            // People leave `apiVersion: v1` out of templates, and the core group has no other.
            let known_version = group.is_empty() || kind.versions.contains(&version);
            kind.name == name && kind.group == group && known_version
        })
    }

    /// By a manifest's `apiVersion` and `kind`.
    pub fn stated(api_version: &str, name: &str) -> Option<&'static Self> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self::find(group, version, name)
    }
}
