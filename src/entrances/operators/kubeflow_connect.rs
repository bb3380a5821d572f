//! Kubeflow's `SparkConnect`. The operator starts the server in client mode, in a pod that it makes
//! from the template alone, and the server then builds its executors.

use std::sync::Arc;

use serde_json::Value;

use super::fields::{Fields, Mapping, Schema, Type};
use super::kubeflow::{CONTAINERS, copy_dynamic_allocation, place_for};
use crate::manifest::PodManifest;
use crate::spark::container::Site;
use crate::spark::{HostContainer, Launch, Settings, Submission, keys};
use crate::workload::Role;

const FIELDS: [Mapping; 5] = [
    ("server.cores", Type::Positive, keys::DRIVER.cores),
    ("server.memory", Type::Text, keys::DRIVER.memory),
    ("executor.cores", Type::Positive, keys::EXECUTOR.cores),
    ("executor.memory", Type::Text, keys::EXECUTOR.memory),
    ("executor.instances", Type::Count, keys::INSTANCES),
];

pub fn server(object: &Value, schema: Schema) -> Submission {
    let mut fields = Fields::new(object, "spec", schema);
    let [(_, server_container), (_, executor_container)] = CONTAINERS;
    let mut settings = Settings::in_terms(|key| place_for("spec", &FIELDS, key));
    fields.copy("image", Type::Text, keys::IMAGE, &mut settings);
    fields.copy_spark_conf(&mut settings);
    settings.set(keys::MASTER, "k8s://");
    settings.set(keys::EXECUTOR.template_container, executor_container);
    for (field, kind, key) in FIELDS {
        fields.copy(field, kind, key, &mut settings);
    }
    copy_dynamic_allocation(&mut fields, &mut settings);

    let mut submission = fields.submission(settings, "sparkVersion");
    submission.is_daemon = true;
    submission.launch = match fields.get::<PodManifest>("server.template").transpose() {
        Ok(template) => {
            let manifest = Arc::new(template.unwrap_or_default());
            Launch::Hosted(Arc::new(HostContainer {
                index: manifest.container_named(server_container).unwrap_or(0),
                manifest,
                site: Site::Field(fields.path("server.template")),
                exported: Vec::new(),
            }))
        }
        Err(_) => Launch::Client(Box::default()),
    };
    fields.template(&mut submission, Role::Executor, "executor.template", None);
    for section in ["server", "executor"] {
        fields.report_strays(section, &FIELDS, &["template"]);
    }
    fields.report_strays("", &[], &["sparkConf", "server", "executor", "dynamicAllocation"]);
    fields.finish(submission)
}
