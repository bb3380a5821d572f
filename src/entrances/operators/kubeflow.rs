//! Kubeflow's operator runs spark-submit, and its webhook then adds to the pods.
//!
//! A later `--conf` wins, and the order is: `memoryOverheadFactor` and `image`, `sparkConf`, the
//! fields of `driver` and `executor`, `dynamicAllocation`.

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Fields, map_entry};
use crate::amount::{Amount, Memory, spark_size};
use crate::manifest::lenient::{Nullable, Text};
use crate::manifest::{Container, Containers};
use crate::spark::submission::OperatorAdditions;
use crate::spark::{Language, Launch, Settings, Submission, keys, values};
use crate::workload::{Limit, Origin, Place, Problems, Role};

#[derive(Clone, Copy)]
enum Type {
    Text,
    /// A string too, but people write numbers.
    Number,
    Count,
}

#[rustfmt::skip]
const FIELDS: [(&str, &str, Type); 15] = [
    ("driver.cores", keys::DRIVER.cores, Type::Count),
    ("driver.coreRequest", keys::DRIVER.cpu_request, Type::Number),
    ("driver.coreLimit", keys::DRIVER.cpu_limit, Type::Number),
    ("driver.memory", keys::DRIVER.memory, Type::Text),
    ("driver.memoryOverhead", keys::DRIVER.overhead, Type::Text),
    ("driver.javaOptions", keys::DRIVER.java_options, Type::Text),
    ("driver.kubernetesMaster", keys::DRIVER_MASTER, Type::Text),
    ("executor.cores", keys::EXECUTOR.cores, Type::Count),
    ("executor.coreRequest", keys::EXECUTOR.cpu_request, Type::Number),
    ("executor.coreLimit", keys::EXECUTOR.cpu_limit, Type::Number),
    ("executor.memory", keys::EXECUTOR.memory, Type::Text),
    ("executor.memoryOverhead", keys::EXECUTOR.overhead, Type::Text),
    ("executor.javaOptions", keys::EXECUTOR.java_options, Type::Text),
    ("executor.image", keys::EXECUTOR_IMAGE, Type::Text),
    ("executor.instances", keys::INSTANCES, Type::Count),
];

pub fn application(object: &Value) -> Submission {
    submission(Fields::new(&object["spec"], "spec"))
}

pub fn scheduled_application(object: &Value) -> Submission {
    submission(Fields::new(&object["spec"]["template"], "spec.template"))
}

fn submission(mut fields: Fields) -> Submission {
    let settings = settings(&mut fields);
    let version = fields.known::<Text>("sparkVersion");
    let mut submission = Submission::new(settings, version.as_deref());

    let file = fields.known::<Text>("mainApplicationFile");
    submission.language = file.and_then(|file| Language::of_file(&file)).unwrap_or_default();
    if fields.known::<Text>("mode").is_some_and(|mode| mode.ends_with("client")) {
        submission.launch = Launch::Client(Box::default());
    }
    for role in [Role::Driver, Role::Executor] {
        fields.template(&mut submission, role, &format!("{role}.template"));
        submission.inputs_mut(role).additions =
            Some(additions(&mut fields, role, &mut submission.problems));
    }
    fields.finish(submission)
}

fn settings(fields: &mut Fields) -> Settings {
    let mut settings = Settings::in_terms(match fields.root {
        "spec" => |key| place_for("spec", key),
        _ => |key| place_for("spec.template", key),
    });
    copy(fields, "memoryOverheadFactor", keys::OVERHEAD_FACTOR, Type::Number, &mut settings);
    copy(fields, "image", keys::IMAGE, Type::Text, &mut settings);
    fields.copy_map("sparkConf", "", &mut settings);
    settings.set(keys::MASTER, "k8s://");

    let switch = fields
        .get::<bool>("dynamicAllocation.enabled")
        .filter(|enabled| !matches!(enabled, Ok(false)));
    for (field, key, kind) in FIELDS {
        copy(fields, field, key, kind, &mut settings);
    }
    if let Some(enabled) = switch {
        let place = Place::Count(fields.path("dynamicAllocation.enabled").into());
        settings.set_at(keys::DYNAMIC_ENABLED, enabled.is_ok().then_some("true"), place);
        copy(
            fields,
            "dynamicAllocation.maxExecutors",
            keys::DYNAMIC_MAX,
            Type::Count,
            &mut settings,
        );
    }
    if !settings.has(keys::INSTANCES) {
        settings.set(keys::INSTANCES, "1");
    }
    for (role, container) in
        [(Role::Driver, "spark-kubernetes-driver"), (Role::Executor, "spark-kubernetes-executor")]
    {
        fields.copy_map(&format!("{role}.envVars"), keys::of(role).env_prefix, &mut settings);
        settings.set(keys::of(role).template_container, container);
    }
    settings
}

fn copy(fields: &mut Fields, field: &str, key: &str, kind: Type, settings: &mut Settings) {
    let value = match kind {
        Type::Text => fields.get::<String>(field),
        Type::Number => {
            fields.get::<Quantity>(field).map(|quantity| quantity.map(|quantity| quantity.0))
        }
        Type::Count => fields.get::<i64>(field).map(|count| count.map(|count| count.to_string())),
    };
    if let Some(value) = value {
        settings.set_at(key, value.as_deref().ok(), field_place(fields.root, field, kind));
    }
}

fn place_for(root: &str, key: &str) -> Place {
    match FIELDS.into_iter().find(|&(_, candidate, _)| candidate == key) {
        Some((field, _, kind)) => field_place(root, field, kind),
        None => map_entry(&format!("{root}.sparkConf"), key),
    }
}

fn field_place(root: &str, field: &str, kind: Type) -> Place {
    let path = format!("{root}.{field}").into();
    match kind {
        Type::Text | Type::Number => Place::Field(path),
        Type::Count => Place::Count(path),
    }
}

fn additions(fields: &mut Fields, role: Role, problems: &mut Problems) -> OperatorAdditions {
    let field = |name: &str| format!("{role}.{name}");
    let memory_limit = fields.get::<String>(&field("memoryLimit")).map(|text| {
        let origin = Origin::at(Place::Field(fields.path(&field("memoryLimit")).into()));
        let limit =
            text.ok().and_then(|text| problems.accept(origin, Some(&text), memory_limit(&text)));
        limit.map_or(Limit::Unknown, Limit::Set)
    });
    OperatorAdditions {
        path: fields.path(role.name()),
        container: Container {
            env: Nullable(fields.known(&field("env")).unwrap_or_default()),
            volume_mounts: Nullable(fields.known(&field("volumeMounts")).unwrap_or_default()),
            ..Container::default()
        },
        volumes_path: fields.path("volumes"),
        volumes: fields.known("volumes").unwrap_or_default(),
        sidecars: fields.known::<Containers>(&field("sidecars")).unwrap_or_default(),
        priority_class: fields
            .known::<Text>(&field("priorityClassName"))
            .map(|class| class.to_string()),
        has_affinity: fields.get::<IgnoredAny>(&field("affinity")).is_some(),
        memory_limit,
    }
}

/// Spark's units become binary ones, so `512m` is 512 MiB here and not half a byte.
fn memory_limit(text: &str) -> values::Parsed<Memory> {
    let lower = text.trim().to_ascii_lowercase();
    let number = lower.strip_suffix('b').unwrap_or(&lower);
    let quantity = match number.bytes().last().filter(|unit| b"kmgtp".contains(unit)) {
        Some(_) => number.to_ascii_uppercase() + "i",
        None => text.to_owned(),
    };
    values::quantity(
        &quantity,
        &spark_size::meaning(text).unwrap_or(Memory::mib(2048)).to_quantity(),
    )
}
