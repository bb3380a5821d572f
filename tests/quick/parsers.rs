//! No input panics a parser, or the judgement of what it read.

use std::cell::Cell;
use std::collections::HashMap;

use futures::FutureExt;
use jiff::Timestamp;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use sparkfit::amount::spark_size::{self, Bare};
use sparkfit::amount::{Amount, Cpu, Memory, jvm_size};
use sparkfit::decision::{self, Circumstances};
use sparkfit::entrances::{KINDS, NoCluster, Object, Review, Subject};
use sparkfit::manifest::EnvVar;
use sparkfit::manifest::{properties, yaml};
use sparkfit::namespace::Namespace;
use sparkfit::policy::{Policies, Policy};
use sparkfit::spark::Submission;
use sparkfit::spark::env::{Budget, Env};
use sparkfit::spark::launcher::Command;
use sparkfit::workload::{Origin, Place, Pod, Role, Stage};

use crate::support::objects::{application, creation, kubeflow, policy};
use crate::support::{for_all, oracle, recordings};

/// Text that is nearly an amount, a flag or a document.
fn awkward_text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        "[0-9]{1,3}|[0-9]{18,22}",
        "[kmgtpeKMGTPE]i?[bB]?",
        r#"[-+.,=:$()\\"' \n\r\t#&*\[\]{}]"#,
        "-Xm[xs]|0x|local\\[|\\\\u|é|\u{1b}",
    ];
    vec(piece, 0..6).prop_map(|pieces| pieces.concat())
}

/// Every message must be fit for a terminal and a warning header.
fn judge(subject: &Subject) {
    let spec = json!({"action": "patch", "repair": "shrink-spark", "application": {"maxCores": 9, "maxMemory": "9Gi"}});
    let bounded = Policy::from_manifest(&policy("test", &spec)).unwrap();
    for policies in [Policies::default(), Policies::from_iter([bounded.into()])] {
        let namespace = Namespace::default();
        let circumstances = Circumstances::new("default", &namespace, &policies, Timestamp::MIN);
        let decision = decision::judge(subject, &circumstances);
        assert!(!decision.explain(&decision.rulings).contains(char::is_control), "{decision:?}");
    }
}

#[test]
fn any_text_is_read_or_rejected() {
    for_all(3000, &prop_oneof![awkward_text(), any::<String>()], |text| {
        if let Some(size) = Memory::from_quantity(&text) {
            assert_eq!(Memory::from_quantity(&size.to_quantity()), Some(size));
        }
        if let Some(cpu) = Cpu::from_quantity(&text) {
            assert_eq!(Cpu::from_quantity(&cpu.to_quantity()), Some(cpu));
        }
        if let Some(meant) = spark_size::meaning(&text) {
            assert_eq!(jvm_size::parse(&meant.to_spark()), Some(meant));
        }
        let _ = (jvm_size::parse(&text), spark_size::parse(&text, Bare::Mib, true));
        let _ = (properties::parse(&text), yaml::items(&text), yaml::template(&text));
        let _ = (Review::parse(text.as_bytes()), Command::from_shell_words(&text));
    });
}

#[test]
fn any_value_of_any_setting_is_judged() {
    let cases = oracle::cases(oracle::VERSIONS[0]);
    let keys: Vec<String> =
        cases.into_iter().flat_map(|case| case.input.conf.into_keys()).collect();
    for_all(500, &vec((select(keys), awkward_text()), 1..8), |pairs| {
        judge(&Subject::submission(Submission::new(pairs.into_iter().collect(), None)));
    });
}

fn pointers(value: &Value, path: &str, all: &mut Vec<String>) {
    all.push(path.into());
    match value {
        Value::Array(items) => items
            .iter()
            .zip(0..)
            .for_each(|(item, index)| pointers(item, &format!("{path}/{index}"), all)),
        Value::Object(fields) => {
            for (key, field) in
                fields.iter().filter(|(key, _)| !key.contains('/') && *key != "managedFields")
            {
                pointers(field, &format!("{path}/{key}"), all);
            }
        }
        _ => {}
    }
}

#[test]
fn a_review_with_any_field_of_its_object_damaged_is_still_answered() {
    let role = json!({"cores": 2, "coreLimit": "1", "memory": "1g", "memoryLimit": "2g", "env": [{"name": "A", "value": "b"}]});
    let application =
        kubeflow(&json!({"driver": role, "executor": role, "sparkConf": {"spark.task.cpus": "1"}}));
    let recorded = recordings::job("sidecar-first").reviews().into_iter().map(|(_, review)| review);
    let reviews: Vec<Value> = recorded.chain([creation(&application)]).collect();
    for_all(1000, &damage(), |(review, field, junk)| {
        let review = damaged(review.get(&reviews), "/request/object", field, junk);
        let object = Review::parse(review.to_string().as_bytes()).unwrap().object;
        Subject::of(&object, &NoCluster).now_or_never().unwrap().inspect(judge);
    });
}

#[test]
fn a_manifest_of_any_kind_with_any_field_damaged_is_judged_or_rejected() {
    let container = json!({
        "name": "worker",
        "command": ["sh", "-c", "start-worker.sh -m 2g; spark-submit --driver-memory $(A) a.py"],
        "env": [{"name": "A", "value": "2g"}, {"name": "SPARK_WORKER_MEMORY", "value": "2g"}],
        "resources": {"limits": {"cpu": "1", "memory": "1Gi"}},
    });
    let template = json!({"spec": {"containers": [container], "initContainers": [container]}});
    let role = json!({
        "cores": 2,
        "memory": "1g",
        "template": template,
        "podOverrides": template,
        "config": {"resources": {"cpu": {"min": "1", "max": "2"}, "memory": {"limit": "2Gi"}}},
    });
    let spec = json!({
        "template": template,
        "templates": [{"container": container}, {"script": container}],
        "workerSpec": {"statefulSetSpec": {"template": template}},
        "server": role,
        "executor": role,
        "dynamicAllocation": {"enabled": true, "maxExecutors": 2},
    });
    let manifests: Vec<Value> = KINDS
        .iter()
        .map(|kind| application(&format!("{}/{}", kind.group, kind.versions[0]), kind.name, &spec))
        .collect();
    let (read, judged) = (Cell::new(0), Cell::new(0));
    let subjects = |object: &Object| Subject::all_in(object, &NoCluster).now_or_never().unwrap();
    for manifest in &manifests {
        Object::from_manifest(manifest.clone()).unwrap();
    }
    for_all(1000, &damage(), |(manifest, field, junk)| {
        let manifest = damaged(manifest.get(&manifests), "/spec", field, junk);
        if let Ok(object) = Object::from_manifest(manifest) {
            let subjects = subjects(&object);
            subjects.iter().for_each(judge);
            read.update(|count| count + 1);
            judged.update(|count| count + usize::from(!subjects.is_empty()));
        }
    });
    // Most damage is to a field that the kind does not read.
    assert!(read.get() > 800 && judged.get() > 300, "{read:?} were read, and {judged:?} judged");
}

/// Which document, which of its fields, and what to put there.
fn damage() -> impl Strategy<Value = (Index, Index, Value)> {
    let odd = json!([null, -1, 1e308, u64::MAX, [], {}, [[]], true]);
    let junk =
        prop_oneof![awkward_text().prop_map(Value::from), select(odd.as_array().unwrap().clone())];
    (any::<Index>(), any::<Index>(), junk)
}

fn damaged(document: &Value, under: &str, field: Index, junk: Value) -> Value {
    let (mut document, mut fields) = (document.clone(), Vec::new());
    pointers(document.pointer(under).unwrap(), under, &mut fields);
    *document.pointer_mut(field.get::<String>(&fields)).unwrap() = junk;
    document
}

/// The kubelet's rule, a character at a time.
fn expand_as_the_kubelet(text: &str, vars: &HashMap<&str, String>) -> String {
    let (mut expanded, mut chars) = (String::new(), text.chars());
    while let Some(char) = chars.next() {
        let rest = chars.as_str();
        let reference = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        match (char, reference) {
            ('$', Some((name, after))) => {
                expanded += &vars.get(name).cloned().unwrap_or_else(|| format!("$({name})"));
                chars = after.chars();
            }
            ('$', None) => {
                expanded.push('$');
                chars = rest.strip_prefix('$').unwrap_or(rest).chars();
            }
            _ => expanded.push(char),
        }
    }
    expanded
}

#[test]
fn references_expand_as_the_kubelet_expands_them() {
    let text = || vec(r"\$\([ABC]\)|\$\(|[$()ABé]", 0..6).prop_map(|pieces| pieces.concat());
    for_all(3000, &(vec(("[AB]", text()), 0..4), text()), |(pairs, word)| {
        let mut defined = HashMap::new();
        for (name, value) in &pairs {
            defined.insert(name.as_str(), expand_as_the_kubelet(value, &defined));
        }
        let vars: Vec<_> =
            pairs.iter().map(|(name, value)| EnvVar::new(name, Some(value))).collect();
        let origin = |name, _| Origin::at(Place::Env(name));
        let budget = Budget::default();
        let env =
            Env { vars: &vars, container_name: "", open: false, origin: &origin, budget: &budget };
        let ours = env.expand_word(&word, &mut Pod::new(Role::Driver, Stage::Actual));
        assert_eq!(ours.unwrap(), expand_as_the_kubelet(&word, &defined));
    });
}
