//! Apache's operator hands `sparkConf` and the two templates straight to Spark's own pod builder.
//! It also runs standalone clusters.

use serde_json::Value;

use super::fields::{Fields, Schema, map_entry};
use crate::entrances::{Subject, worker};
use crate::manifest::lenient::Text;
use crate::spark::container::{Site, SparkContainer};
use crate::spark::env::Budget;
use crate::spark::{Language, Operator, Settings, Submission};
use crate::workload::Role;

pub fn application(object: &Value, schema: Schema) -> Submission {
    let mut fields = Fields::new(object, "spec", schema);
    let mut settings = Settings::in_terms(|key| map_entry("spec.sparkConf", key));
    fields.copy_spark_conf(&mut settings);
    let mut submission = fields.submission(settings, "runtimeVersions.sparkVersion");
    submission.operator = Some(Operator::Apache);

    let mut has = |field| fields.known::<Text>(field).is_some_and(|files| !files.is_empty());
    submission.language = match (has("jars"), has("pyFiles"), has("sparkRFiles")) {
        (false, true, _) => Language::Python,
        (false, false, true) => Language::R,
        _ => Language::Jvm,
    };
    fields.template(&mut submission, Role::Driver, "driverSpec.podTemplateSpec", None);
    fields.template(&mut submission, Role::Executor, "executorSpec.podTemplateSpec", None);
    fields.report_strays("", &[], &["sparkConf", "driverSpec", "executorSpec"]);
    for role in ["driverSpec", "executorSpec"] {
        fields.report_strays(role, &[], &["podTemplateSpec"]);
    }
    fields.finish(submission)
}

/// A `SparkCluster`'s workers. The operator starts each with no flags, in the container `worker`.
pub fn cluster(object: &Value) -> Vec<Subject> {
    const TEMPLATE: &str = "workerSpec.statefulSetSpec.template";
    const CONTAINER: &str = "worker";
    let mut fields = Fields::new(object, "spec", Schema::Applied);
    let Ok(template) = fields.pod(TEMPLATE, Some(CONTAINER)).transpose() else {
        return fields.problems.unreadable.into_iter().map(Subject::Unreadable).collect();
    };
    let (manifest, site) = (&template.unwrap_or_default(), &Site::Field(fields.path(TEMPLATE)));
    let index = manifest.container_named(CONTAINER).unwrap_or(0);
    let container = SparkContainer { manifest, index, site };
    vec![Subject::Pod(Box::new(worker::started_with(container, &[], &[], &Budget::default())))]
}
