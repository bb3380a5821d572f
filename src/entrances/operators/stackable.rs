//! Stackable's operator works Spark's settings out from each role's limits, lets `sparkConf` beat
//! them, and runs the spark-submit in the job's own image.

use serde_json::Value;

use super::fields::{Fields, Schema, Type, map_entry};
use crate::amount::{Amount, Cpu, Memory};
use crate::manifest::EnvVar;
use crate::manifest::lenient::Text;
use crate::spark::{Settings, Submission, keys, values};
use crate::workload::{Origin, Role, Source, Unreadable};

const CONTAINER: &str = "spark";
const NOT_MODELLED: &str = "sparkfit does not model what Stackable's operator does with it";

/// With this annotation, a `SparkApplicationTemplate` fills in whatever the application leaves out.
const MERGE_ANNOTATION: &str = "spark-application.template.merge";

/// The variables that beat the heap in the settings.
const HEAP_VARS: [&str; 2] = ["_JAVA_OPTIONS", keys::DAEMON_MEMORY_VAR];

pub fn application(object: &Value, schema: Schema) -> Submission {
    let mut fields = Fields::new(object, "spec", schema);
    let mut settings = Settings::in_terms(|key| match key {
        keys::INSTANCES => Type::Count.place("spec.executor.replicas".into()),
        _ => map_entry("spec.sparkConf", key),
    });
    let is_jvm = fields.known::<Text>("mainClass").is_some();
    let has_template = object["metadata"]["annotations"][MERGE_ANNOTATION] == "true";

    let field = settings.place(keys::OVERHEAD_FACTOR);
    let no_factor = Source::Operator { field: field.clone(), is_stated: false };
    settings.set_from(keys::OVERHEAD_FACTOR, Some("0.0"), no_factor, field);
    for role in [Role::Driver, Role::Executor] {
        let mut sizes = Sizes { fields: &mut fields, settings: &mut settings, role, has_template };
        sizes.cpu();
        sizes.memory(is_jvm);
        settings.set(keys::of(role).template_container, CONTAINER);
        report_unmodelled(&mut fields, role);
    }
    fields.copy("executor.replicas", Type::Count, keys::INSTANCES, &mut settings);
    fields.copy_spark_conf(&mut settings);
    if has_template {
        let why = "it is another object, which the operator merges into this one";
        fields.problems.unreadable.push(Unreadable::new("the SparkApplicationTemplate", why));
        settings.mark_incomplete();
    }

    let mut submission = fields.submission(settings, "sparkImage.productVersion");
    for role in [Role::Driver, Role::Executor] {
        fields.template(&mut submission, role, &format!("{role}.podOverrides"), Some(CONTAINER));
    }
    fields.finish(submission)
}

/// One role's `config.resources`, on its way into the settings.
struct Sizes<'s, 'a> {
    fields: &'s mut Fields<'a>,
    settings: &'s mut Settings,
    role: Role,
    has_template: bool,
}

impl Sizes<'_, '_> {
    fn cpu(&mut self) {
        let keys = keys::of(self.role);
        self.copy("cpu.min", "250m", keys.cpu_request);
        self.copy("cpu.max", "1", keys.cpu_limit);
        let limit = self.settings.text(keys.cpu_limit).and_then(Cpu::from_quantity);
        let cores = limit.map(|limit| limit.whole_above().0.to_string());
        self.derive(keys.cores, cores.as_deref(), &self.settings.origin(keys.cpu_limit));
    }

    /// The operator takes Spark's usual overhead off the limit, and has Spark add back only 384 MiB.
    fn memory(&mut self, is_jvm: bool) {
        let key = keys::of(self.role).memory;
        self.copy("memory.limit", "1Gi", key);
        let limit =
            self.settings.read(key, &mut self.fields.problems, values::quantity::<Memory>).known();
        let heap = limit.map(|limit| {
            let limit = limit.value.whole_mib();
            let by_factor = limit * 10 / if is_jvm { 11 } else { 14 };
            let by_minimum = limit.checked_sub(Memory::MIN_OVERHEAD.whole_mib());
            format!("{}m", by_minimum.map_or(limit, |heap| heap.min(by_factor)))
        });
        self.derive(key, heap.as_deref(), &self.settings.origin(key));
    }

    fn copy(&mut self, field: &str, default: &str, key: &str) {
        let field = format!("{}.config.resources.{field}", self.role);
        let place = Type::Quantity.place(self.fields.path(&field));
        let source = Source::Operator { field: place.clone(), is_stated: false };
        self.settings.set_from(key, (!self.has_template).then_some(default), source, place);
        self.fields.copy(&field, Type::Quantity, key, self.settings);
    }

    /// Sets a key that no field holds as it is, so that another value belongs in `sparkConf`.
    fn derive(&mut self, key: &str, value: Option<&str>, from: &Origin) {
        let source = Source::Operator {
            field: from.place.clone(),
            is_stated: from.source == Source::Stated,
        };
        self.settings.set_from(key, value, source, map_entry("spec.sparkConf", key));
    }
}

fn report_unmodelled(fields: &mut Fields, role: Role) {
    let mut unmodelled = Vec::new();
    let env = fields.known::<Vec<EnvVar>>("env").unwrap_or_default();
    for name in HEAP_VARS {
        let overridden = format!("{role}.envOverrides.{name}");
        unmodelled.extend(fields.known::<Text>(&overridden).map(|_| overridden));
        unmodelled.extend(EnvVar::winner(&env, name).map(|_| format!("env[{name}]")));
    }
    let added = format!("{role}.jvmArgumentOverrides.add");
    let sets_heap = |option: &Text| option.starts_with("-Xmx") || option.contains("MaxHeapSize");
    if fields.known::<Vec<Text>>(&added).is_some_and(|options| options.iter().any(sets_heap)) {
        unmodelled.push(added);
    }
    for field in unmodelled {
        fields.unreadable(fields.path(&field), NOT_MODELLED);
    }

    let mut strays =
        |parent: &str, known: &[&str]| fields.report_strays(&format!("{role}{parent}"), &[], known);
    strays("", &["config", "podOverrides"]);
    strays(".config", &["resources", "requestedSecretLifetime"]);
    strays(".config.resources", &["cpu", "memory"]);
    strays(".config.resources.cpu", &["min", "max"]);
    strays(".config.resources.memory", &["limit", "runtimeLimits"]);
}
