//! The fixes for an eviction that ask for more memory, on generated jobs under generated rules.

use fastrand::Rng;
use serde_json::{Value, json};
use sparkfit::amount::{Amount, Memory, jvm_size};
use sparkfit::decision::rescue::Rescue;
use sparkfit::decision::{Circumstances, Ruling, judge};
use sparkfit::jobs::Fleet;
use sparkfit::workload::{Place, Pod, Role};

use super::deaths::{built, followed};
use super::generated::Case;
use super::jobs::Job;
use crate::decision::subject;
use crate::support::objects::merged;

const VOLUME: &str = "spark.kubernetes.executor.volumes.emptyDir.scratch";

/// Those that are admitted as they are, each with its executor.
fn healthy(count: u64, generate: fn(&mut Rng) -> Job) -> impl Iterator<Item = (Case, Pod)> {
    (0..count).map(move |seed| Case::new(seed, generate).mended()).filter_map(|case| {
        let pod = case.before.workload.pod(Role::Executor)?.clone();
        let is_healthy = !case.before.rulings.iter().any(|it| it.action.blocks());
        (is_healthy && pod.memory.neighbours.is_empty()).then_some((case, pod))
    })
}

/// What is said of the pod alone, by a replica that has counted its application's pods.
fn told(case: &Case, pod: Value, message: &str) -> Ruling {
    let job = &case.before.workload;
    let fleet = Fleet {
        most: job.executor_count().unwrap_or(1).try_into().unwrap(),
        others: job.pods[0].amounts().memory_limit.unwrap(),
        ..Fleet::default()
    };
    let status = json!({"phase": "Failed", "reason": "Evicted", "message": message});
    let rescue = Rescue { fleet, ..Rescue::default() };
    let circumstances = Circumstances { rescue, ..case.world.circumstances() };
    let decision = judge(&subject(&merged(pod, &json!({"status": status}))), &circumstances);
    let ruling = decision.reported("evicted").unwrap().clone();
    case.assert(ruling.finding.remedies().count() == 1, "it has no one fix");
    ruling
}

#[test]
fn a_larger_volume_in_memory_passes_and_takes_nothing_from_the_jvm() {
    fn with_volume(job: &Job, size: &str) -> Job {
        let options =
            [("mount.path", "/scratch"), ("options.medium", "Memory"), ("options.sizeLimit", size)];
        job.with(&options.map(|(key, value)| job.setting(&format!("{VOLUME}.{key}"), value)))
    }
    let generate = |rng: &mut Rng| {
        let job = if rng.bool() { Job::command(rng) } else { Job::application(rng) };
        with_volume(&job, ["256Mi", "1Gi", "6Gi"][rng.usize(..3)])
    };
    let (mut fixed, mut capped) = (0, 0);
    for (case, old) in healthy(300, generate) {
        let size = old.tmpfs[0].size.unwrap();
        let mut pod = built(&old);
        pod["spec"]["containers"][0]["volumeMounts"] = json!([{"name": "scratch"}]);
        pod["spec"]["volumes"] = json!([{"name": "scratch", "emptyDir": {"medium": "Memory", "sizeLimit": size.to_quantity()}}]);
        let message = format!(
            "Usage of EmptyDir volume \"scratch\" exceeds the limit \"{}\". ",
            size.to_quantity()
        );
        let Ruling { finding, fix_note, .. } = told(&case, pod, &message);
        let Some([volume, memory @ ..]) = finding.fixes.first().map(Vec::as_slice) else {
            capped += 1;
            continue;
        };
        case.assert(finding.message.contains(&format!("{VOLUME}.options.sizeLimit")), "no setting");
        let job = with_volume(&case.job, volume.value.as_ref().unwrap());
        let after = case.judge(&followed(&job, &old, memory, &fix_note.unwrap_or_default()));
        case.assert(!after.refuses(), &format!("{memory:?} leads to {}", after.refusal()));
        let new = after.workload.pod(Role::Executor).unwrap();
        let more = new.amounts().memory_limit.unwrap().minus(old.amounts().memory_limit.unwrap());
        let is_larger = new.tmpfs[0].size == Some(size.times(2)) && more >= size;
        case.assert(
            is_larger && new.amounts().heap == old.amounts().heap,
            &format!("{memory:?} adds {more}"),
        );
        fixed += 1;
    }
    assert!(fixed > 80 && capped > 30, "{fixed} {capped}");
}

/// Spark requests all of a pod's limit, unless Kubeflow's `memoryLimit` sets a higher one.
#[test]
fn after_a_node_ran_out_of_memory_the_fix_passes_and_requests_the_whole_limit() {
    let generate = |rng: &mut Rng| {
        let limit = ["3g", "7g", "20g"][rng.usize(..3)];
        Job::application(rng).with(&[format!("spec.executor.memoryLimit: \"{limit}\"")])
    };
    let (mut fixed, mut capped) = (0, 0);
    for (case, old) in healthy(600, generate)
        .filter(|(_, pod)| pod.amounts().memory_request < pod.amounts().memory_limit)
    {
        let message =
            "The node was low on resource: memory. Threshold quantity: 100Mi, available: 88Mi. ";
        let advice = told(&case, built(&old), message).finding.advice.unwrap();
        let Some(more) = advice.strip_prefix("raise spark.executor.memoryOverhead by ") else {
            case.assert(advice.starts_with("ask to be allowed"), &advice);
            capped += 1;
            continue;
        };
        let more: Memory = jvm_size::parse(more.split(',').next().unwrap()).unwrap();
        let overhead = Place::Addition(Place::conf("spark.executor.memoryOverhead").into());
        let after = case.judge(&followed(&case.job, &old, &[overhead.set(more.to_spark())], ""));
        case.assert(!after.refuses(), &format!("{advice} leads to {}", after.refusal()));
        let [old, new] = [&old, after.workload.pod(Role::Executor).unwrap()].map(Pod::amounts);
        let is_whole = new.memory_request == old.memory_limit.map(Memory::round_down);
        case.assert(
            is_whole && (new.heap, new.memory_limit) == (old.heap, old.memory_limit),
            &advice,
        );
        fixed += 1;
    }
    assert!(fixed > 80 && capped > 2, "{fixed} {capped}");
}
