//! No input panics a parser, or the judgement of what it read.

use futures::FutureExt;
use jiff::Timestamp;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use sparkfit::amount::spark_size::{self, Bare};
use sparkfit::amount::{Amount, Cpu, Memory, jvm_size};
use sparkfit::decision::{self, Circumstances};
use sparkfit::entrances::{NoCluster, Review, Subject};
use sparkfit::manifest::{properties, yaml};
use sparkfit::namespace::Namespace;
use sparkfit::policy::{Policies, Policy};
use sparkfit::spark::Submission;
use sparkfit::spark::launcher::Command;

use crate::support::objects::{creation, kubeflow, policy};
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
        let _ = (properties::parse(&text), yaml::objects(&text), yaml::template(&text));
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
    let junk = prop_oneof![
        awkward_text().prop_map(Value::from),
        select(vec![
            json!(null),
            json!(-1),
            json!(1e308),
            json!(u64::MAX),
            json!([]),
            json!({}),
            json!([[]]),
            json!(true)
        ]),
    ];
    for_all(1000, &(any::<Index>(), any::<Index>(), junk), |(review, field, junk)| {
        let mut review = review.get(&reviews).clone();
        let mut fields = Vec::new();
        pointers(&review["request"]["object"], "/request/object", &mut fields);
        *review.pointer_mut(&fields[field.index(fields.len())]).unwrap() = junk;
        let object = Review::parse(review.to_string().as_bytes()).unwrap().object;
        Subject::of(&object, &NoCluster).now_or_never().unwrap().inspect(judge);
    });
}
