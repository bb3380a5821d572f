//! The smaller size that measured use leads to.

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use sparkfit::amount::{Amount, Cores, Cpu, Memory};
use sparkfit::decision::oversized;
use sparkfit::jobs::{Declared, End, Hours, Kill, Named, Peaks, Record, Run, Usage};
use sparkfit::manifest::status::Cause;
use sparkfit::spark::Language;
use sparkfit::workload::{Amounts, Pod, Role, spell};

use super::generated::Case;
use super::jobs::Job;
use crate::decision::World;

const HOUR: SignedDuration = SignedDuration::from_hours(1);

/// Runs of an hour, with two executors of this size that used this much.
fn record(size: Amounts, uses: &[(Cpu, Memory)]) -> Record {
    let now = Timestamp::UNIX_EPOCH;
    let run = |&(cpu, memory): &(Cpu, Memory)| {
        let executor = Some(Peaks { size, samples: 240, seconds: 3600, memory, cpu });
        let requested = Hours::of(
            size.cpu_request.unwrap_or_default(),
            size.memory_request.unwrap_or_default(),
            HOUR * 2,
        );
        Run {
            end: Some(End::Succeeded),
            language: Some(Language::Jvm),
            usage: Some(Usage { until: now, requested, executor, ..Usage::default() }.into()),
            ..Run::new("spark-1", now - HOUR)
        }
    };
    Record { runs: uses.iter().map(run).collect(), ..Record::new("job", now) }
}

/// For 4 cores and a heap of 10g, of which 1 CPU and 2 GiB were used, after a change to the record.
fn advice(change: impl FnOnce(&mut Record)) -> Option<(String, String)> {
    let world = World::of(&[]);
    let size = Amounts {
        cores: Some(Cores(4)),
        heap: Some(Memory::mib(10_240)),
        cpu_request: Some(Cores(4).cpu()),
        cpu_limit: None,
        memory_request: Some(Memory::mib(11_264)),
        memory_limit: Some(Memory::mib(11_264)),
    };
    let uses = [(Cores(1).cpu(), Memory::mib(2048)); 3];
    let mut record = record(size, &uses);
    change(&mut record);
    let finding = oversized(&record, None, &world.circumstances())?.ruling.finding;
    Some((spell(&finding.fixes[0]), finding.message))
}

fn peaks(run: &mut Run) -> &mut Peaks {
    run.usage.as_mut().unwrap().executor.as_mut().unwrap()
}

#[test]
fn the_advice_states_the_overhead_and_what_it_would_have_saved() {
    let memory = "--executor-memory 5g --conf spark.executor.memoryOverhead=1g";
    let cpu = "--conf spark.kubernetes.executor.request.cores=1250m";
    let (fix, message) = advice(|_| {}).unwrap();
    assert_eq!(fix, format!("{memory} {cpu}"));
    assert!(message.ends_with("saved about 30.0 GiB-hours and 16.5 core-hours."), "{message}");

    assert_eq!(advice(|it| it.runs[1].language = Some(Language::Python)).unwrap().0, cpu);
    assert_eq!(advice(|it| peaks(&mut it.runs[2]).memory = Memory::mib(6144)).unwrap().0, cpu);
    let guaranteed = |run: &mut Run| peaks(run).size.cpu_limit = Some(Cores(4).cpu());
    assert_eq!(advice(|it| it.runs.iter_mut().for_each(guaranteed)).unwrap().0, memory);
    let unknown = advice(|it| it.runs.iter_mut().for_each(|run| run.language = None));
    assert!(unknown.unwrap().1.contains("if it runs no Python"));
}

#[test]
fn there_is_no_advice_on_thin_evidence_or_after_trouble() {
    let changes: [fn(&mut Record); 9] = [
        |it| it.runs.truncate(2),
        |it| peaks(&mut it.runs[1]).samples = 9,
        |it| peaks(&mut it.runs[0]).size.cores = Some(Cores(2)),
        |it| it.runs[2].end = Some(End::Failed),
        |it| it.runs[2].oom_kills = 1,
        |it| it.runs[2].heap_failures = 1,
        |it| it.runs[2].evictions = 1,
        |it| it.named = Some(Named::ByGuess),
        |it| {
            let size = Declared { profile: Some(0), limit: Memory::mib(11_264), heap: None };
            it.kills = Kill::new(Cause::OomKilled, size, size.limit, it.last_seen).into();
        },
    ];
    for (index, change) in changes.into_iter().enumerate() {
        assert_eq!(advice(change), None, "change {index}");
    }
    let for_a_day = advice(|it| {
        it.runs.truncate(1);
        it.runs[0].started -= HOUR * 23;
        peaks(&mut it.runs[0]).seconds = 86_400;
    });
    assert!(for_a_day.is_some());
}

#[test]
fn no_advice_goes_under_a_peak_lowers_the_memory_beside_the_heap_or_is_refused() {
    let (mut heaps, mut requests) = (0, 0);
    for seed in 0..600 {
        let generate = if seed % 2 == 0 { Job::command } else { Job::application };
        let (case, mut rng) = (Case::new(seed, generate).mended(), Rng::with_seed(seed));
        let Some(old) = case.before.workload.pod(Role::Executor).map(Pod::amounts) else {
            continue;
        };
        let (cpu, heap) = (old.cpu_request.unwrap_or_default(), old.heap.unwrap_or_default());
        let uses = [(); 3].map(|()| {
            let cpu = Cpu::from_units(rng.u64(..=cpu.units() * 7 / 10));
            (cpu, Memory::from_units(rng.u64(..=heap.units() * 7 / 10)))
        });
        let circumstances = case.world.circumstances();
        let record = record(old, &uses);
        let Some(advice) = oversized(&record, Some(&case.job.subject()), &circumstances) else {
            continue;
        };

        let fix = spell(&advice.ruling.finding.fixes[0]);
        let holds = |holds, fault: &str| case.assert(holds, &format!("{fix} {fault}"));
        let fixed = case.job.with(&case.job.changes(&fix));
        let after = case.judge(&fixed);
        holds(!after.refuses(), &after.refusal());
        let new = after.workload.pod(Role::Executor).unwrap().amounts();
        let is_covered = |&(cpu, memory)| new.cpu_request >= Some(cpu) && new.heap >= Some(memory);
        holds(uses.iter().all(is_covered), "goes under a peak");
        let beside = |it: Amounts| Some(it.memory_limit?.minus(it.heap?));
        holds(beside(new) >= beside(old), "lowers the memory beside the heap");
        holds(new.cores == old.cores, "changes the task slots");
        holds(new.heap < old.heap || new.cpu_request < old.cpu_request, "saves nothing");
        let again = oversized(&record, Some(&fixed.subject()), &circumstances);
        holds(again.is_none(), "is advised again");
        heaps += u32::from(new.heap < old.heap);
        requests += u32::from(new.cpu_request < old.cpu_request);
    }
    assert!(heaps > 30 && requests > 30, "{heaps} heaps, {requests} requests");
}
