//! Whatever is "to be repaired" is repaired on the pod that Spark builds.

use fastrand::Rng;
use serde_json::{Value, json};
use sparkfit::amount::Amount;
use sparkfit::decision::{Outcome, judge};
use sparkfit::workload::{Pod, Role};

use super::World;
use crate::fix::jobs::{Job, Rules};
use crate::support::objects::{env, merged, policy, spark_pod};

/// As much of a forecast as a real pod shows. The forecast itself is tested against real Spark.
fn manifest(pod: &Pod) -> Value {
    let has = pod.amounts();
    let resources = json!({
        "requests": {"cpu": has.cpu_request, "memory": has.memory_request},
        "limits": {"cpu": has.cpu_limit, "memory": has.memory_limit},
    });
    let container = match (pod.role, has.cores.zip(has.heap)) {
        (Role::Executor, Some((cores, heap))) => {
            json!({"env": env(&[("SPARK_EXECUTOR_CORES", &cores.0.to_string()), ("SPARK_EXECUTOR_MEMORY", &heap.to_spark())])})
        }
        _ => json!({"args": ["driver"], "env": env(&[("SPARK_DRIVER_BIND_ADDRESS", "::")])}),
    };
    let mut manifest =
        spark_pod(pod.role.name(), &merged(container, &json!({"resources": resources})));
    for (cpu, memory) in pod.cpu.neighbours.iter().zip(&pod.memory.neighbours) {
        let limits = json!({"cpu": cpu.amounts.limit, "memory": memory.amounts.limit.map(Amount::to_quantity)});
        manifest["spec"]["containers"]
            .as_array_mut()
            .unwrap()
            .push(json!({"name": "sidecar", "resources": {"limits": limits}}));
    }
    manifest
}

#[test]
fn each_pod_gets_the_repairs_that_its_forecast_promised() {
    let mut promises = 0;
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let job = Job::command(rng);
        let mut rules = if rng.u8(..4) == 0 { Rules::new(rng).manifests } else { Vec::new() };
        let thin = if rng.bool() { "patch" } else { "warn" };
        rules.push(policy(
            "patch",
            &json!({"priority": 1, "action": "patch", "checks": {"thin-headroom": thin}}),
        ));
        let world = World::of(&rules);

        let forecast = judge(&job.subject(), &world.circumstances());
        for ruling in forecast.rulings.iter().filter(|it| it.outcome == Outcome::RepairedLater) {
            promises += 1;
            let asked = forecast.workload.pod(ruling.finding.role.unwrap()).unwrap();
            let built = world.judge(&manifest(asked));
            assert_eq!(built.verdict(), "repaired", "seed {seed}: {}", forecast.explain([ruling]));
            if asked.role == Role::Executor {
                assert_eq!(built.precedent(), forecast.precedent(), "seed {seed}");
            }
        }
    }
    assert!(promises > 500, "only {promises} repairs were promised");
}

#[test]
fn what_only_settings_show_is_never_promised() {
    let options = "--conf spark.executorEnv.SPARK_EXECUTOR_MEMORY=1200m --conf spark.executor.pyspark.memory=1g --conf spark.executor.memoryOverhead=100m";
    let job =
        Job::Command { options: shlex::split(options).unwrap(), file: "job.py", template: None };
    let decision =
        judge(&job.subject(), &World::under(&json!({"action": "patch"})).circumstances());
    assert_eq!(
        (decision.rulings[0].finding.check.id, decision.verdict()),
        ("memory-over-limit", "refused")
    );
}
