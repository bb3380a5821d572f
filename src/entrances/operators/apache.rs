//! Apache's operator hands `sparkConf` and the two templates straight to Spark's own pod builder.

use serde_json::Value;

use super::{Fields, map_entry};
use crate::manifest::lenient::Text;
use crate::spark::{Language, Settings, Submission};
use crate::workload::Role;

pub fn application(object: &Value) -> Submission {
    let mut fields = Fields::new(&object["spec"], "spec");
    let mut settings = Settings::in_terms(|key| map_entry("spec.sparkConf", key));
    fields.copy_map("sparkConf", "", &mut settings);
    let version = fields.known::<Text>("runtimeVersions.sparkVersion");
    let mut submission = Submission::new(settings, version.as_deref());

    let mut has = |field| fields.known::<Text>(field).is_some_and(|files| !files.is_empty());
    submission.language = match (has("jars"), has("pyFiles"), has("sparkRFiles")) {
        (false, true, _) => Language::Python,
        (false, false, true) => Language::R,
        _ => Language::Jvm,
    };
    fields.template(&mut submission, Role::Driver, "driverSpec.podTemplateSpec");
    fields.template(&mut submission, Role::Executor, "executorSpec.podTemplateSpec");
    fields.finish(submission)
}
