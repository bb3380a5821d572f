//! Kubeflow's operator runs spark-submit, and its webhook then adds to the pods.
//!
//! A later `--conf` wins, and the order is: `memoryOverheadFactor` and `image`, `sparkConf`, the
//! fields of `driver` and `executor`, `dynamicAllocation`.

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::fields::{Fields, Mapping, Schema, Type, map_entry};
use crate::amount::Memory;
use crate::manifest::lenient::{Nullable, Text};
use crate::manifest::placement::{TASK_GROUP, TASK_GROUPS};
use crate::manifest::{Container, Containers, TOO_MANY_CONTAINERS};
use crate::spark::submission::OperatorAdditions;
use crate::spark::{Launch, Operator, Settings, Submission, keys, values};
use crate::workload::{Ignored, Limit, Place, Role, Source, Unreadable};

pub const GROUP: &str = "sparkoperator.k8s.io";

#[rustfmt::skip]
const FIELDS: [Mapping; 15] = [
    ("driver.cores", Type::Positive, keys::DRIVER.cores),
    ("driver.coreRequest", Type::Text, keys::DRIVER.cpu_request),
    ("driver.coreLimit", Type::Text, keys::DRIVER.cpu_limit),
    ("driver.memory", Type::Text, keys::DRIVER.memory),
    ("driver.memoryOverhead", Type::Text, keys::DRIVER.overhead),
    ("driver.javaOptions", Type::Text, keys::DRIVER.java_options),
    ("driver.kubernetesMaster", Type::Text, keys::DRIVER_MASTER),
    ("executor.cores", Type::Positive, keys::EXECUTOR.cores),
    ("executor.coreRequest", Type::Text, keys::EXECUTOR.cpu_request),
    ("executor.coreLimit", Type::Text, keys::EXECUTOR.cpu_limit),
    ("executor.memory", Type::Text, keys::EXECUTOR.memory),
    ("executor.memoryOverhead", Type::Text, keys::EXECUTOR.overhead),
    ("executor.javaOptions", Type::Text, keys::EXECUTOR.java_options),
    ("executor.image", Type::Text, keys::EXECUTOR_IMAGE),
    ("executor.instances", Type::Positive, keys::INSTANCES),
];

const DYNAMIC_FIELDS: [Mapping; 4] = [
    ("dynamicAllocation.enabled", Type::Switch, keys::DYNAMIC_ENABLED),
    ("dynamicAllocation.initialExecutors", Type::Count, keys::DYNAMIC_INITIAL),
    ("dynamicAllocation.minExecutors", Type::Count, keys::DYNAMIC_MIN),
    ("dynamicAllocation.maxExecutors", Type::Count, keys::DYNAMIC_MAX),
];

/// The operator fills these in, so neither a defaults file nor a variable can stand in for them.
const DEFAULTS: [(&str, &str); 4] = [
    (keys::DRIVER.cores, "1"),
    (keys::DRIVER.memory, "1g"),
    (keys::EXECUTOR.cores, "1"),
    (keys::EXECUTOR.memory, "1g"),
];

pub(super) const CONTAINERS: [(Role, &str); 2] =
    [(Role::Driver, "spark-kubernetes-driver"), (Role::Executor, "spark-kubernetes-executor")];

pub fn application(object: &Value, schema: Schema) -> Submission {
    let settings = Settings::in_terms(|key| place_for("spec", &FIELDS, key));
    submission(Fields::new(object, "spec", schema_of(object, schema)), settings)
}

pub fn scheduled_application(object: &Value, schema: Schema) -> Submission {
    let settings = Settings::in_terms(|key| place_for("spec.template", &FIELDS, key));
    submission(Fields::new(object, "spec.template", schema_of(object, schema)), settings)
}

/// Vendors ship forks of the operator under API groups of their own, and `v1beta1` had other types.
fn schema_of(object: &Value, upstream: Schema) -> Schema {
    let stated = object["apiVersion"].as_str().and_then(|stated| stated.split_once('/'));
    if stated.is_none_or(|stated| stated == (GROUP, "v1beta2")) {
        upstream
    } else {
        Schema::Unknown
    }
}

fn submission(mut fields: Fields, mut settings: Settings) -> Submission {
    copy_settings(&mut fields, &mut settings);
    let mut submission = fields.submission(settings, "sparkVersion");
    submission.operator = Some(Operator::Kubeflow);
    if fields.known::<Text>("mode").is_some_and(|mode| mode.ends_with("client")) {
        submission.launch = Launch::Client(Box::default());
    }
    for role in [Role::Driver, Role::Executor] {
        fields.template(&mut submission, role, &format!("{role}.template"), None);
        submission.inputs_mut(role).additions = Some(Arc::new(additions(&mut fields, role)));
        fields.report_strays(role.name(), &FIELDS, &["memoryLimit", "template"]);
    }
    let sections = ["memoryOverheadFactor", "sparkConf", "driver", "executor", "dynamicAllocation"];
    fields.report_strays("", &[], &sections);
    fields.finish(submission)
}

fn copy_settings(fields: &mut Fields, settings: &mut Settings) {
    if fields.known::<Text>("memoryOverheadFactor").is_none_or(|factor| !factor.is_empty()) {
        fields.copy("memoryOverheadFactor", Type::Text, keys::OVERHEAD_FACTOR, settings);
    }
    fields.copy("image", Type::Text, keys::IMAGE, settings);
    fields.copy_spark_conf(settings);
    settings.set(keys::MASTER, "k8s://");
    for (field, kind, key) in FIELDS {
        fields.copy(field, kind, key, settings);
    }
    let is_dynamic = copy_dynamic_allocation(fields, settings);

    let one_executor = (!is_dynamic).then_some((keys::INSTANCES, "1"));
    for (key, value) in DEFAULTS.into_iter().chain(one_executor) {
        if !settings.has(key) {
            let place = settings.place(key);
            let source = Source::Operator { field: place.clone(), is_stated: false };
            settings.set_from(key, Some(value), source, place);
        }
    }
    for (role, container) in CONTAINERS {
        // Variables that cannot be read are reported, and leave the settings as they are.
        let _ = fields.copy_map(&format!("{role}.envVars"), keys::of(role).env_prefix, settings);
        settings.set(keys::of(role).template_container, container);
        copy_gang(fields, settings, role);
    }
}

/// With `batchScheduler: yunikorn`, the operator writes these annotations itself.
fn copy_gang(fields: &mut Fields, settings: &mut Settings, role: Role) {
    let scheduler = fields.known::<Value>("batchScheduler");
    let stated = fields.known::<Value>(&format!("{role}.annotations")).unwrap_or_default();
    for name in [TASK_GROUP, TASK_GROUPS] {
        let key = [keys::of(role).annotation_prefix, name].concat();
        if let Some(value) = stated[name].as_str()
            && scheduler.as_ref().is_none_or(|it| it != "yunikorn")
        {
            settings.set(&key, value);
        }
    }
}

/// The operator passes on none of the section unless it is enabled. Returns whether it may be.
pub(super) fn copy_dynamic_allocation(fields: &mut Fields, settings: &mut Settings) -> bool {
    fields.report_strays("dynamicAllocation", &DYNAMIC_FIELDS, &[]);
    let [(switch, ..), counts @ ..] = DYNAMIC_FIELDS;
    let is_enabled = !matches!(fields.get(switch), None | Some(Ok(Value::Bool(false))));
    if is_enabled {
        for (field, kind, key) in DYNAMIC_FIELDS {
            fields.copy(field, kind, key, settings);
        }
        // A fix that adds a maximum should put it in this section, and not in `sparkConf`.
        if !settings.has(keys::DYNAMIC_MAX) {
            let place = Type::Count.place(fields.path("dynamicAllocation.maxExecutors"));
            settings.reserve(keys::DYNAMIC_MAX, place);
        }
    } else if settings.is_on(keys::DYNAMIC_ENABLED) {
        for (field, kind, key) in counts {
            if let Some(count) = fields.known::<u32>(field) {
                let why = format!("the operator drops it unless {} is true", fields.path(switch));
                let meant =
                    (!settings.has(key)).then(|| settings.place(key).set(count.to_string()));
                fields.ignore(Ignored { place: kind.place(fields.path(field)), why, meant });
            }
        }
    }
    is_enabled
}

/// Where a key that is not set would be written: in its field, if it has one.
pub(super) fn place_for(root: &str, table: &[Mapping], key: &str) -> Place {
    match table.iter().find(|&&(_, _, candidate)| candidate == key) {
        Some((field, kind, _)) => kind.place(format!("{root}.{field}")),
        None => map_entry(&format!("{root}.sparkConf"), key),
    }
}

fn additions(fields: &mut Fields, role: Role) -> OperatorAdditions {
    let field = |name: &str| format!("{role}.{name}");
    let sidecars = fields.known::<Containers>(&field("sidecars")).unwrap_or_default();
    if sidecars.is_cut() {
        let place = Place::Field(fields.path(&field("sidecars")).into());
        fields.problems.unreadable.push(Unreadable::over_limit(place, TOO_MANY_CONTAINERS));
    }
    OperatorAdditions {
        path: fields.path(role.name()),
        container: Container {
            env: Nullable(fields.known(&field("env")).unwrap_or_default()),
            volume_mounts: Nullable(fields.known(&field("volumeMounts")).unwrap_or_default()),
            ..Container::default()
        },
        volumes_path: fields.path("volumes"),
        volumes: fields.known("volumes").unwrap_or_default(),
        sidecars,
        priority_class: fields
            .known::<Text>(&field("priorityClassName"))
            .map(|class| class.to_string()),
        has_affinity: fields.get::<IgnoredAny>(&field("affinity")).is_some(),
        memory_limit: read_memory_limit(fields, &field("memoryLimit")),
    }
}

/// `memoryLimit` never reaches Spark. It goes through `Settings` only to be checked as they are.
fn read_memory_limit(fields: &mut Fields, field: &str) -> Option<Limit<Memory>> {
    let mut alone = Settings::default();
    fields.copy(field, Type::Text, field, &mut alone);
    let limit = alone.read(field, &mut fields.problems, memory_limit).known();
    alone.has(field).then(|| limit.map_or(Limit::Unknown, Limit::Set))
}

/// Spark's units become binary ones, so `512m` is 512 MiB here and not half a byte.
fn memory_limit(text: &str) -> values::Parsed<Memory> {
    let lower = text.trim().to_ascii_lowercase();
    let number = lower.strip_suffix('b').unwrap_or(&lower);
    let quantity = match number.bytes().last().filter(|unit| b"kmgtp".contains(unit)) {
        Some(_) => number.to_ascii_uppercase() + "i",
        None => text.to_owned(),
    };
    values::quantity(&quantity)
}
