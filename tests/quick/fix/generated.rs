//! What holds for every fix, on generated jobs under generated rules.

use std::collections::BTreeMap;

use fastrand::Rng;
use sparkfit::amount::{Amount, Memory};
use sparkfit::checks::Topic;
use sparkfit::decision::{Decision, Outcome, Remedy, Ruling, judge};
use sparkfit::workload::{Demand, Overhead, Pod, Resource, Role, Sizing};

use super::jobs::{Job, ROLES, Rules};
use crate::decision::World;

#[derive(Debug, Default)]
struct Seen {
    fixes: u32,
    alternatives: u32,
    conflicts: u32,
    advice: u32,
    more_executors: u32,
}

#[test]
fn one_paste_fixes_a_command() {
    let seen = check_jobs(2000, Job::command);
    assert!(
        seen.fixes > 1200
            && seen.alternatives > 300
            && seen.conflicts > 20
            && seen.advice > 30
            && seen.more_executors > 50,
        "{seen:?}"
    );
}

#[test]
fn its_fields_fix_an_application() {
    let seen = check_jobs(600, Job::application);
    assert!(
        seen.fixes > 300 && seen.alternatives > 80 && seen.conflicts > 5 && seen.advice > 10,
        "{seen:?}"
    );
}

#[test]
fn every_fix_of_a_warning_or_of_advice_passes_and_clears_it() {
    let mut seen: BTreeMap<&str, usize> = BTreeMap::new();
    for seed in 0..500 {
        let case = Case::new(seed, Job::careless_command).mended();
        for ruling in case.before.rulings.iter().filter(|_| case.before.remedy.is_none()) {
            case.is_well_advised(ruling);
            *seen.entry(ruling.finding.check.id).or_default() += ruling.finding.fixes.len();
        }
    }
    let often: Vec<_> = seen.iter().filter(|&(_, &count)| count >= 3).map(|(id, _)| *id).collect();
    let expected = [
        "cores-over-fractional-limit",
        "executor-sizing",
        "idle-cpu",
        "ignored-setting",
        "quota-shortfall",
        "thin-headroom",
        "tmpfs-over-headroom",
        "unbounded-executors",
    ];
    assert_eq!(often, expected, "{seen:?}");
}

fn check_jobs(count: u64, generate: fn(&mut Rng) -> Job) -> Seen {
    let mut seen = Seen::default();
    for seed in 0..count {
        let case = Case::new(seed, generate);
        match &case.before.remedy {
            Some(remedy @ Remedy::Fix { .. }) => {
                seen.fixes += 1;
                case.passes_with_no_more_than(&remedy.fix().unwrap());
                if let Some(alternative) = remedy.or() {
                    seen.alternatives += 1;
                    case.passes(&alternative);
                }
                if let Some((_, more)) =
                    remedy.note().as_ref().and_then(|it| it.split_once(", add "))
                {
                    seen.more_executors += 1;
                    case.passes(&format!("{} and {more}", remedy.fix().unwrap()));
                }
            }
            Some(Remedy::Conflict(_)) => {
                seen.conflicts += 1;
                case.has_no_fix_on_a_grid();
            }
            None => {
                case.assert(!case.before.refuses(), "it is refused with no way out");
                for ruling in &case.before.rulings {
                    seen.advice += u32::from(ruling.outcome == Outcome::Advised);
                    case.is_well_advised(ruling);
                }
            }
        }
    }
    seen
}

pub struct Case {
    seed: u64,
    pub job: Job,
    rules: Rules,
    pub world: World,
    pub before: Decision,
}

impl Case {
    pub fn new(seed: u64, generate: fn(&mut Rng) -> Job) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let (job, rules) = (generate(rng), Rules::new(rng));
        let world = World::of(&rules.manifests);
        Self { before: judge(&job.subject(), &world.circumstances()), world, job, rules, seed }
    }

    /// With the fix for its refusal made, if it has one.
    pub fn mended(self) -> Self {
        let Some(fix) = self.before.remedy.as_ref().and_then(Remedy::fix) else { return self };
        let job = self.job.with(&self.job.changes(&fix));
        Self { before: self.judge(&job), job, ..self }
    }

    pub fn judge(&self, job: &Job) -> Decision {
        judge(&job.subject(), &self.world.circumstances())
    }

    #[track_caller]
    pub fn assert(&self, holds: bool, fault: &str) {
        let Self { seed, job, rules, before, .. } = self;
        let job = match job {
            Job::Command { options, file, template } => {
                format!("{} {file} {}", options.join(" "), serde_json::json!(template))
            }
            Job::Application(spec) => spec.to_string(),
        };
        assert!(
            holds,
            "seed {seed}: {fault}\n{job}\n{}\n{}",
            serde_json::json!(rules.manifests),
            before.refusal()
        );
    }

    fn passes(&self, fix: &str) {
        let after = self.judge(&self.job.with(&self.job.changes(fix)));
        self.assert(!after.refuses(), &format!("{fix} leads to {}", after.refusal()));
        self.assert(self.harm(&after).is_none(), &format!("{fix} {:?}", self.harm(&after)));
    }

    fn passes_with_no_more_than(&self, fix: &str) {
        self.passes(fix);
        let changes = self.job.changes(fix);
        let fixed = self.judge(&self.job.with(&changes));
        for left_out in 0..changes.len() {
            let fewer = [&changes[..left_out], &changes[left_out + 1..]].concat();
            let after = self.judge(&self.job.with(&fewer));
            self.assert(
                fails(&after)
                    || self.harm(&after).is_some()
                    || ROLES
                        .into_iter()
                        .any(|role| is_thin(&after, role) && !is_thin(&fixed, role)),
                &format!("{} is needless", changes[left_out]),
            );
        }
    }

    fn is_well_advised(&self, ruling: &Ruling) {
        for fix in ruling.finding.fixes.iter().map(|fix| sparkfit::workload::spell(fix)) {
            self.passes(&fix);
            let after = self.judge(&self.job.with(&self.job.changes(&fix)));
            let remains = after.rulings.iter().any(|it| it.finding.is_same_as(&ruling.finding));
            self.assert(!remains, &format!("{fix} does not clear {}", ruling.statement()));
        }
    }

    /// How the job is likelier to die than it was, if it is.
    fn harm(&self, after: &Decision) -> Option<String> {
        ROLES.into_iter().find_map(|role| {
            let (old, new) = (self.before.workload.pod(role)?, after.workload.pod(role)?);
            let (old_heap, new_heap) = (old.heap.as_ref()?.value, new.heap.as_ref()?.value);
            let wants_more =
                self.before.rulings.iter().flat_map(|it| &it.finding.demands).any(|demand| {
                    matches!(demand, Demand::AtLeast(..)) && demand.concerns(role, Resource::Memory)
                });
            if new_heap > old_heap && !wants_more {
                return Some(format!("raises the {role}'s heap"));
            }
            let mut volumes = old.tmpfs.iter().zip(&new.tmpfs).filter(|(a, b)| a.name == b.name);
            if volumes
                .any(|(old, new)| new.size.is_some() && (old.size.is_none() || new.size < old.size))
            {
                return Some(format!("shrinks a volume of the {role}"));
            }
            // Spark's minimum overhead and off-heap memory are amounts, which a growing heap leaves
            // alone. So is a limit of its own, around a heap that was too small to start.
            let spare = |pod: &Pod| beside(pod).minus(pod.extras()).whole_mib();
            let has_grown_well = match new.sizing.as_ref()? {
                _ if new_heap <= old_heap => false,
                Sizing { sets_limit: false, .. } => old_heap < Memory::MIN_SAFE_HEAP,
                Sizing { overhead: Overhead::Share { .. }, .. } => spare(new) >= spare(old),
                _ => spare(new) * old_heap.whole_mib() >= spare(old) * new_heap.whole_mib(),
            };
            let is_kept = has_grown_well || share(new)? >= share(old)? - 0.002;
            (!is_kept || (is_thin(after, role) && !is_thin(&self.before, role)))
                .then(|| format!("leaves the {role} less beside its heap"))
        })
    }

    /// CPU and memory are searched apart, for the smallest pods that no rule on one pod refuses.
    fn has_no_fix_on_a_grid(&self) {
        let one_executor = [
            "spark.executor.instances",
            "spark.dynamicAllocation.maxExecutors",
            "spark.dynamicAllocation.minExecutors",
            "spark.task.cpus",
        ];
        let mut job = self.job.with(&one_executor.map(|key| self.job.setting(key, "1")));
        for role in ROLES {
            for (resource, grid) in
                [(Resource::Cpu, self.cpu_grid(role)), (Resource::Memory, self.memory_grid(role))]
            {
                let is_at_fault = |ruling: &Ruling| {
                    let mut own =
                        ruling.finding.demands.iter().filter(|it| !matches!(it, Demand::Total(_)));
                    ruling.action.blocks() && own.any(|demand| demand.concerns(role, resource))
                };
                let mut jobs = grid.iter().map(|changes| job.with(changes));
                match jobs.find(|job| !self.judge(job).rulings.iter().any(is_at_fault)) {
                    Some(smallest) => job = smallest,
                    None => return,
                }
            }
        }
        let after = self.judge(&job);
        self.assert(fails(&after) || self.harm(&after).is_some(), &format!("this passes: {job:?}"));
    }

    fn cpu_grid(&self, role: Role) -> Vec<Vec<String>> {
        let keys = [
            format!("spark.{role}.cores"),
            format!("spark.kubernetes.{role}.request.cores"),
            format!("spark.kubernetes.{role}.limit.cores"),
        ];
        let sizes = [
            ("1", "500m"),
            ("1", "1"),
            ("2", "1"),
            ("2", "2"),
            ("3", "2"),
            ("3", "3"),
            ("2", "4"),
            ("3", "6"),
        ];
        let with_requests = sizes
            .into_iter()
            .flat_map(|(cores, limit)| [[cores, "500m", limit], [cores, limit, limit]]);
        with_requests
            .map(|values| {
                keys.iter().zip(values).map(|(key, value)| self.job.setting(key, value)).collect()
            })
            .collect()
    }

    /// Each heap, with the rest in the job's own proportions.
    fn memory_grid(&self, role: Role) -> Vec<Vec<String>> {
        let Some(pod) = self.before.workload.pod(role) else { return Vec::new() };
        let heap = pod.heap.as_ref().unwrap().value.whole_mib();
        let sizes = [512, 768, 1024, 1536, 2048, 3072].into_iter().map(|mib: u64| {
            let scaled = |part: Memory| (part.whole_mib() * mib).div_ceil(heap);
            let overhead = scaled(beside(pod).minus(pod.extras())).max(384);
            let mut values = vec![
                (format!("spark.{role}.memory"), mib),
                (format!("spark.{role}.memoryOverhead"), overhead),
            ];
            values.extend(
                pod.off_heap
                    .iter()
                    .map(|it| ("spark.memory.offHeap.size".into(), scaled(it.value))),
            );
            values.extend(
                pod.pyspark
                    .iter()
                    .map(|it| ("spark.executor.pyspark.memory".into(), scaled(it.value))),
            );
            values.iter().map(|(key, mib)| self.job.setting(key, &format!("{mib}m"))).collect()
        });
        sizes.collect()
    }
}

fn beside(pod: &Pod) -> Memory {
    let both = pod.memory.container().limit.zip(pod.heap.as_ref());
    both.map(|(limit, heap)| limit.minus(heap.value)).unwrap_or_default()
}

#[expect(clippy::cast_precision_loss, reason = "sizes are far below 2^52")]
fn share(pod: &Pod) -> Option<f64> {
    Some(beside(pod).units() as f64 / pod.memory.container().limit?.units() as f64)
}

/// On the version that it states, even if another would let it through.
fn fails(decision: &Decision) -> bool {
    decision
        .rulings
        .iter()
        .any(|it| it.refuses() || (it.action.blocks() && it.finding.doubt.is_none()))
}

fn is_thin(decision: &Decision, role: Role) -> bool {
    decision
        .rulings
        .iter()
        .any(|it| it.finding.topic == Topic::HeapInLimit && it.finding.role == Some(role))
}
