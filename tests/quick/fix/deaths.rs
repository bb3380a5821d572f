//! The fixes for a pod that ran out of memory, on generated jobs under generated rules.

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};
use sparkfit::amount::{Amount, Memory};
use sparkfit::decision::rescue::Rescue;
use sparkfit::decision::{Circumstances, Decision, judge};
use sparkfit::entrances::Subject;
use sparkfit::jobs::{Declared, Kill, next_limit};
use sparkfit::manifest::status::Cause;
use sparkfit::spark::launcher::flag_for;
use sparkfit::workload::{Edit, Place, Pod, Role, spell};

use super::generated::Case;
use super::jobs::Job;
use crate::decision::subject;
use crate::support::objects::{executor, merged};

#[derive(Debug, Default)]
struct Seen {
    whole: u32,
    capped: u32,
    fewer_tasks: u32,
    additions: u32,
    memory_limits: u32,
}

#[test]
fn a_fix_for_a_death_passes_and_gives_what_ran_out() {
    let mut seen = Seen::default();
    for seed in 0..600 {
        let generate = if seed % 2 == 0 { Job::command } else { Job::application };
        let case = Case::new(seed, generate).mended();
        let death =
            if Rng::with_seed(seed).u8(..3) == 0 { Cause::HeapExhausted } else { Cause::OomKilled };
        if case.before.rulings.iter().any(|it| it.action.blocks()) {
            continue;
        }
        let role = if seed % 5 == 0 { Role::Driver } else { Role::Executor };
        let pod = case.before.workload.pod(role).unwrap();
        check(&case, pod, death, &case.job.subject(), &mut seen);
        if role == Role::Executor && pod.memory.neighbours.is_empty() {
            check(&case, pod, death, &subject(&built(pod)), &mut seen);
        }
    }
    let Seen { whole, capped, fewer_tasks, additions, memory_limits } = seen;
    assert!(
        whole > 150 && capped > 50 && fewer_tasks > 15 && additions > 25 && memory_limits > 3,
        "{seen:?}"
    );
}

/// The executor as Spark and its operator build it, which shows none of its settings.
pub fn built(pod: &Pod) -> Value {
    let has = pod.amounts();
    let (heap, sized) = (has.heap.unwrap().to_spark(), pod.sizing.as_ref().unwrap().heap.unwrap());
    let mut manifest = executor(&has.cores.unwrap().0.to_string(), &sized.to_spark(), "1", "1Gi");
    let container = &mut manifest["spec"]["containers"][0];
    if pod.heap.as_ref().unwrap().origin.place.name().contains("SPARK_EXECUTOR_MEMORY") {
        let variables = container["env"].as_array_mut().unwrap();
        variables.push(json!({"name": "SPARK_EXECUTOR_MEMORY", "value": heap}));
    }
    container["resources"] = json!({
        "requests": {"cpu": has.cpu_request.map(Amount::to_quantity), "memory": has.memory_request.map(Amount::to_quantity)},
        "limits": {"cpu": has.cpu_limit.map(Amount::to_quantity), "memory": has.memory_limit.map(Amount::to_quantity)},
    });
    let label = pod.launched_by_kubeflow.then_some("true");
    let labels = json!({"sparkoperator.k8s.io/launched-by-spark-operator": label});
    merged(manifest, &json!({"metadata": {"labels": labels}}))
}

fn check(case: &Case, old: &Pod, death: Cause, subject: &Subject, seen: &mut Seen) {
    let told = after_death(case, old, death, subject);
    let is_advised = told.rulings.iter().any(|it| it.finding.check.id == "executor-sizing");
    case.assert(!is_advised || old.role == Role::Driver, "it is advised on its sizes");
    let ruling = told.rulings.iter().find(|it| it.finding.check.id == death.check()).unwrap();
    let finding = &ruling.finding;
    let ways: Vec<String> = finding.remedies().collect();
    case.assert(
        !ways.is_empty() && ways.iter().all(|it| it.contains(char::is_numeric)),
        "no numbers",
    );
    let Some(fix) = finding.fixes.first() else { return };

    let note = ruling.fix_note.as_deref().unwrap_or_default();
    let after = case.judge(&followed(&case.job, old, fix, note));
    let keeps_cores_for_a_task = note.contains("spark.task.cpus") && old.fewest_cores().0 > 1;
    let fault = |what: &str| format!("for {death:?}, {} {what}", spell(fix));
    case.assert(!after.refuses(), &fault(&after.refusal()));
    let [old, new] = [old, after.workload.pod(old.role).unwrap()].map(Pod::amounts);
    let [(old_heap, old_limit), (heap, limit)] =
        [old, new].map(|it| (it.heap.unwrap(), it.memory_limit.unwrap()));
    let (was_beside, beside) = (old_limit.minus(old_heap), limit.minus(heap));
    case.assert(new.cores <= old.cores && beside >= was_beside, &fault("leaves a task less"));
    let has_more = if death == Cause::OomKilled { beside > was_beside } else { heap > old_heap };
    case.assert(
        has_more || new.cores < old.cores || keeps_cores_for_a_task,
        &fault("changes nothing"),
    );
    if death == Cause::OomKilled {
        let step = next_limit(old_limit, Some(old_heap));
        let is_as_judged =
            if finding.advice.is_some() { limit < step } else { (heap, limit) == (old_heap, step) };
        case.assert(is_as_judged, &fault(&format!("gives {limit}, for a step to {step}")));
    }

    *if finding.advice.is_some() { &mut seen.capped } else { &mut seen.whole } += 1;
    seen.fewer_tasks += u32::from(new.cores < old.cores);
    seen.additions += u32::from(spell(fix).contains("raise "));
    seen.memory_limits += u32::from(spell(fix).contains("memoryLimit"));
}

/// With a record of the death, which tells how many pods the job had.
fn after_death(case: &Case, pod: &Pod, death: Cause, subject: &Subject) -> Decision {
    let (job, size) = (&case.before.workload, Declared::of(pod).unwrap());
    let kill = Kill {
        peers: job.executor_count().unwrap_or(1).try_into().unwrap(),
        others: job.pods[0].amounts().memory_limit.unwrap(),
        ..Kill::new(death, size, size.limit, Timestamp::UNIX_EPOCH)
    };
    let rescue = Rescue { kills: &kill.into(), ..Rescue::default() };
    judge(subject, &Circumstances { rescue, ..case.world.circumstances() })
}

/// The job once its developer has made a fix, and done what the fix's note says.
pub fn followed(job: &Job, pod: &Pod, fix: &[Edit], note: &str) -> Job {
    let mut changes: Vec<String> = fix.iter().map(|edit| in_its_terms(job, pod, edit)).collect();
    let least = |lead: &str| {
        let (_, rest) = note.split_once(&format!("{lead}, make it at least "))?;
        rest.split('.').next()
    };
    if let Some(limit) =
        least("memoryLimit is set").filter(|_| !pod.sizing.as_ref().unwrap().sets_limit)
    {
        changes.push(format!("spec.executor.memoryLimit: \"{limit}\""));
    }
    if let Some((limit, template)) =
        least("template has a memory limit").zip(pod.template_limit.as_ref())
    {
        let limit = Memory::from_quantity(limit).unwrap().max(template.limit.value);
        changes.push(template.limit.set_quantity(limit).to_string());
    }
    let fewest = pod.fewest_cores().0;
    let is_too_few = |edit: &Edit| {
        edit.place.name().ends_with("cores")
            && edit.value.as_ref().unwrap().parse().is_ok_and(|it: u64| it < fewest)
    };
    if note.contains("Do not go below spark.task.cpus") && fix.iter().any(is_too_few) {
        changes.push(job.setting("spark.executor.cores", &fewest.to_string()));
    }
    job.with(&changes)
}

/// What a developer writes on reading an edit. A pod's fix names settings, wherever its job has them.
fn in_its_terms(job: &Job, pod: &Pod, edit: &Edit) -> String {
    let value = edit.value.as_deref().unwrap();
    match &edit.place {
        Place::Conf(key) => job.setting(key, value),
        Place::Flag(flag) => {
            let keys = ["spark.executor.memory", "spark.executor.cores", "spark.driver.memory"];
            job.setting(keys.into_iter().find(|key| flag_for(key) == Some(flag)).unwrap(), value)
        }
        Place::Addition(place) => {
            let sizing = pod.sizing.as_ref().unwrap();
            let more: Memory = sparkfit::amount::jvm_size::parse(value).unwrap();
            let overhead = sizing.overhead.of(sizing.heap.unwrap()).unwrap().plus(more);
            job.setting(&place.name(), &overhead.to_spark())
        }
        _ => edit.to_string(),
    }
}
