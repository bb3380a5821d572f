//! Our forecast against the pods that real Spark built.

use sparkfit::amount::{Amount, Cpu, Memory, jvm_size, spark_size};
use sparkfit::manifest::yaml;
use sparkfit::namespace::Namespace;
use sparkfit::spark::{Language, Settings, Submission};
use sparkfit::workload::{Pod, Role, Workload};

use crate::support::oracle::{self, Built, Case};

/// From the submitted settings as `check` sees them, or from `spark.properties` as the gate does.
fn forecast(case: &Case, version: &str, at_gate: bool) -> Workload {
    let settings: Settings =
        case.input.conf.iter().chain(case.added.iter().filter(|_| at_gate)).collect();
    let mut job = Submission::new(settings, Some(version));
    if !at_gate {
        job.language = match case.input.language {
            oracle::Language::Java => Language::Jvm,
            oracle::Language::Python => Language::Python,
            oracle::Language::R => Language::R,
        };
    }
    for (role, template) in [
        (Role::Driver, &case.input.driver_template),
        (Role::Executor, &case.input.executor_template),
    ] {
        if let Some(text) = template {
            // The oracle runs only the builders, not the spark-submit in the driver's pod that reads
            // these variables. The cluster tests ask that one.
            let hidden = if role == Role::Driver { "UNSEEN_" } else { "SPARK_EXECUTOR_" };
            job.set_template(role, yaml::template(&text.replace("SPARK_EXECUTOR_", hidden)));
        }
    }
    job.forecast(version.parse().unwrap(), &Namespace::default())
}

fn is_sized(pod: &Pod) -> bool {
    pod.cpu.request.is_some()
        && pod.cores.is_some()
        && pod.heap.is_some()
        && pod.memory.request.is_some()
}

fn assert_equal(ours: &Pod, real: &oracle::Pod, context: &str) {
    let cpu = |text: &Option<String>| text.as_deref().map(|text| Cpu::from_quantity(text).unwrap());
    let (cpus, memory) = (ours.cpu.container(), ours.memory.container());
    assert_eq!(
        [cpus.request, cpus.limit],
        [cpu(&real.requests.cpu), cpu(&real.limits.cpu)],
        "{context}"
    );
    assert_eq!(
        [memory.request, memory.limit],
        [&real.requests, &real.limits].map(|side| Memory::from_quantity(&side.memory)),
        "{context}"
    );
    assert_eq!(ours.tmpfs.is_empty(), real.memory_volumes == 0, "{context}");
    if ours.role == Role::Executor {
        assert_eq!(
            ours.cores.as_ref().map(|cores| cores.value.0.to_string()),
            real.cores_env,
            "{context}"
        );
        assert_eq!(
            ours.heap.as_ref().map(|heap| heap.value),
            real.memory_env
                .as_deref()
                .and_then(|text| jvm_size::parse(text).or(spark_size::meaning(text))),
            "{context}"
        );
    }
}

#[test]
fn it_equals_real_spark_to_the_mib_and_the_millicore() {
    for version in oracle::VERSIONS {
        let mut compared = 0;
        for (case, line) in oracle::cases(version).iter().zip(1..) {
            for at_gate in [false, matches!(case.driver, Built::Pod(_))] {
                let workload = forecast(case, version, at_gate);
                let context = format!("Spark {version}, line {line}: {:?}", case.input.conf);
                let invalid =
                    workload.all_problems().any(|(_, problems)| !problems.invalid.is_empty());
                for (role, built) in
                    [(Role::Driver, &case.driver), (Role::Executor, &case.executor)]
                {
                    let pod = workload.pod(role).unwrap();
                    match built {
                        // The builders skip the launcher and the JVM, which reject more. Where
                        // such a value has no one meaning, we forecast nothing from it.
                        Built::Pod(_) if !pod.problems.invalid.is_empty() && !is_sized(pod) => {}
                        Built::Pod(real) => {
                            assert_equal(pod, real, &context);
                            compared += 1;
                        }
                        Built::Error { error } => {
                            let cpu = workload.pod(Role::Executor).unwrap().cpu.container();
                            assert!(
                                invalid || cpu.limit.is_some_and(|limit| cpu.request > Some(limit)),
                                "{context}: {error}"
                            );
                        }
                    }
                }
            }
        }
        println!("Spark {version}: {} pods compared, from both views", compared / 2);
        assert!(compared > 4 * 150, "{compared}");
    }
}
