//! What holds for every repair, on generated pods.

use std::cell::Cell;

use proptest::option::{of, weighted};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::summary;
use crate::support::objects::{creation, merged, patched, policy, spark_pod};
use crate::support::{Webhook, for_all};

fn cpu() -> impl Strategy<Value = String> {
    prop_oneof![
        (0..9u32).prop_map(|cpus| cpus.to_string()),
        (1..8000u32).prop_map(|milli| format!("{milli}m"))
    ]
}

fn memory() -> impl Strategy<Value = String> {
    prop_oneof![(0..9000u32, select(&["Mi", "M"][..])), (1..9u32, select(&["Gi", "G", "Ei"][..]))]
        .prop_map(|(number, unit)| format!("{number}{unit}"))
}

fn heap() -> impl Strategy<Value = String> {
    prop_oneof![
        (1..9000u32, select(&["m", "Mi", "k"][..])),
        (1..9u32, select(&["g", "G", "gb", ".5g"][..]))
    ]
    .prop_map(|(number, unit)| format!("{number}{unit}"))
}

/// Any part may be absent, so a patch has to make its parents.
fn resources() -> impl Strategy<Value = Value> {
    let side = || {
        of((of(cpu()), weighted(0.8, memory()))
            .prop_map(|(cpu, memory)| json!({"cpu": cpu, "memory": memory})))
    };
    (side(), side()).prop_map(|(requests, limits)| json!({"requests": requests, "limits": limits}))
}

fn variable(role: &'static str) -> impl Strategy<Value = Value> {
    let name = move |what| format!("SPARK_{}_{what}", role.to_uppercase());
    let from = move |what, resource| json!({"name": name(what), "valueFrom": {"resourceFieldRef": {"resource": resource}}});
    prop_oneof![
        4 => (1..9u32).prop_map(move |cores| json!({"name": name("CORES"), "value": cores.to_string()})),
        4 => heap().prop_map(move |heap| json!({"name": name("MEMORY"), "value": heap})),
        1 => (select(&["-Xmx", "-Xms"][..]), heap()).prop_map(|(flag, heap)| json!({"name": "_JAVA_OPTIONS", "value": format!("{flag}{heap}")})),
        1 => select(vec![from("CORES", "limits.cpu"), from("CORES", "requests.cpu"), from("MEMORY", "limits.memory")]),
    ]
}

fn pod() -> impl Strategy<Value = Value> {
    select(&["executor", "executor", "driver"][..]).prop_flat_map(|role| {
        let env = proptest::collection::vec(variable(role), 1..5);
        (env, resources(), weighted(0.2, resources()), any::<bool>()).prop_map(move |(env, own, of_pod, annotated)| {
            let pod = spark_pod(role, &json!({"env": env, "resources": own}));
            let annotations = annotated.then(|| json!({"a/b": "c"}));
            merged(pod, &json!({"metadata": {"annotations": annotations}, "spec": {"resources": of_pod}}))
        })
    })
}

#[test]
fn every_patch_applies_leaves_a_pod_that_passes_and_changes_nothing_the_second_time() {
    for (spec, untouched) in [
        (json!({}), &["/resources/requests/cpu"][..]),
        (
            json!({"action": "patch", "maxCoresPerCpu": 1.5, "executor": {"maxMemory": "8Gi"}}),
            &["/resources/requests/cpu"],
        ),
        (
            json!({"action": "patch", "repair": "shrink-spark", "checks": {"thin-headroom": "patch"}}),
            &["/resources/limits"],
        ),
    ] {
        let webhook = Webhook::with_policies(&[policy("test", &spec)], &[]);
        let repairs = Cell::new(0);
        for_all(600, &pod(), |pod| {
            let response = webhook.create(&pod);
            if response["patch"].is_null() {
                return;
            }
            repairs.set(repairs.get() + 1);
            let repaired = patched(&pod, &response);
            for path in ["/mutate", "/validate"] {
                let again = webhook.review(path, &creation(&repaired));
                assert!(
                    again["allowed"] == true && again["patch"].is_null(),
                    "{spec} {path}: {}",
                    summary(&again)
                );
            }
            for field in untouched {
                let path = format!("/spec/containers/0{field}");
                assert_eq!(repaired.pointer(&path), pod.pointer(&path), "{spec}");
            }
            assert_eq!(repaired["spec"]["resources"], pod["spec"]["resources"]);
        });
        assert!(repairs.get() > 40, "only {} pods were repaired under {spec}", repairs.get());
    }
}
