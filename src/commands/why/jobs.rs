//! A namespace's jobs: each one's record, joined with the pods that are still there.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use crate::jobs::{End, JobName, Record, Run, as_label, end_of, record_name, without_stamps};
use crate::manifest::PodManifest;
use crate::manifest::status::{Cause, Death};
use crate::spark::spark_container::{self, is_live};
use crate::workload::Role;

const NEAREST: usize = 5;

pub struct Jobs<'a>(BTreeMap<String, SeenJob<'a>>);

pub struct SeenJob<'a> {
    /// An empty one, if the job has none.
    pub record: Record,
    /// The newest first. There is at least one.
    pub runs: Vec<SeenRun<'a>>,
}

/// A run as its record and its pods show it together.
pub struct SeenRun<'a> {
    pub run: Run,
    pub pods: Vec<&'a PodManifest>,
}

impl<'a> Jobs<'a> {
    /// `pods` is `None` if they could not be read.
    pub fn join(
        records: BTreeMap<(String, String), Record>,
        pods: Option<&'a [PodManifest]>,
    ) -> Self {
        let mut jobs = BTreeMap::new();
        // Spark 3.2's pods do not name their job, so the record that lists their run names it instead.
        let mut recorded_as = HashMap::new();
        for ((_, name), record) in records {
            let record = Record { job: name.clone(), ..record };
            recorded_as.extend(record.runs.iter().map(|it| (it.application.clone(), name.clone())));
            let runs = record.runs.iter().map(|run| SeenRun { run: run.clone(), pods: Vec::new() });
            jobs.insert(name, SeenJob { runs: runs.collect(), record });
        }
        let (with_id, without): (Vec<_>, _) = by_run(pods.unwrap_or_default())
            .into_iter()
            .partition(|pods| pods.iter().any(|pod| pod.metadata.has_application_id()));
        for pods in with_id.into_iter().chain(without) {
            let run = run_of(&pods);
            if let [driver] = *pods
                && adopt(&mut jobs, driver, &run)
                && !recorded_as.contains_key(&run.application)
            {
                continue;
            }
            let name = recorded_as.get(&run.application).cloned().or_else(|| {
                let names = pods.iter().map(|pod| JobName::of_pod(pod));
                names.reduce(JobName::or).map(|name| name.as_str().into())
            });
            let job = jobs.entry(name.unwrap_or_default()).or_insert_with_key(|name| SeenJob {
                record: Record::new(name, run.started),
                runs: Vec::new(),
            });
            job.add(run, pods);
        }
        for job in jobs.values_mut() {
            job.settle(pods.is_some());
        }
        jobs.retain(|_, job| !job.runs.is_empty());
        Self(jobs)
    }

    pub fn iter(&self) -> impl Iterator<Item = &SeenJob<'a>> {
        self.0.values()
    }

    /// The job of this name and its current runs, or else the run of this application or pod.
    pub fn find(&self, name: &str) -> Option<(&SeenJob<'a>, Vec<&SeenRun<'a>>)> {
        fn whole<'j, 'a>(job: &'j SeenJob<'a>) -> (&'j SeenJob<'a>, Vec<&'j SeenRun<'a>>) {
            (job, job.current_runs())
        }
        let one_run = || {
            let mut runs = self.iter().flat_map(|job| job.runs.iter().map(move |run| (job, run)));
            runs.find(|(_, run)| run.is_named(name)).map(|(job, run)| (job, vec![run]))
        };
        let respelled = || {
            let by_record = || self.iter().find(|job| record_name(&job.record.job) == name);
            let undated = [name, &as_label(name)].map(|it| self.0.get(without_stamps(it)));
            undated.into_iter().flatten().next().or_else(by_record)
        };
        // Spark deletes a dead executor. Its name was its job's, a random id, `-exec-` and a number.
        let of_gone_executor = || self.find(name.rsplit_once("-exec-")?.0);
        let named = self.0.get(name).map(whole).or_else(one_run);
        named.or_else(|| respelled().map(whole)).or_else(of_gone_executor)
    }

    /// The jobs whose names are most like this one.
    pub fn nearest(&self, name: &str) -> Vec<&str> {
        let likeness = |job: &str| {
            let is_part = job.contains(name) || name.contains(job);
            strsim::jaro_winkler(name, job) + f64::from(u8::from(is_part))
        };
        let mut names: Vec<_> = self.0.keys().map(|job| (likeness(job), &**job)).collect();
        names.sort_by(|a, b| b.0.total_cmp(&a.0));
        names.into_iter().take(NEAREST).map(|(_, job)| job).collect()
    }
}

impl<'a> SeenJob<'a> {
    /// Those that are running and the last one, the newest first.
    pub fn current_runs(&self) -> Vec<&SeenRun<'a>> {
        let runs = self.runs.iter().enumerate();
        runs.filter(|(age, it)| *age == 0 || it.is_live()).map(|(_, it)| it).collect()
    }

    fn add(&mut self, shown: Run, pods: Vec<&'a PodManifest>) {
        let is_same = |it: &&mut SeenRun| {
            let drivers = [&it.run.driver, &shown.driver];
            it.run.application == shown.application
                && it.pods.is_empty()
                && (drivers[0] == drivers[1] || drivers.iter().any(|uid| uid.is_empty()))
        };
        match self.runs.iter_mut().find(is_same) {
            Some(known) => {
                known.run.merge(&shown);
                known.pods = pods;
            }
            None => self.runs.push(SeenRun { run: shown, pods }),
        }
    }

    /// Puts the runs in order, and lets the pods tell which of them are over.
    fn settle(&mut self, pods_were_read: bool) {
        for seen in self.runs.iter_mut().filter(|_| pods_were_read) {
            let is_over = seen.run.end.is_some_and(|end| end != End::Unknown);
            if seen.pods.iter().any(|pod| is_live(pod)) && !is_over {
                (seen.run.end, seen.run.ended) = (None, None);
            } else if seen.run.is_open() {
                seen.run.end.get_or_insert(End::Unknown);
            }
        }
        // An operator's object is admitted just before its run starts, often in the same second.
        self.runs.sort_by_key(|it| (Reverse(it.run.started), it.run.is_prelude()));
        // Such an admission is kept only if it is the newest entry, and follows a refusal or no run.
        let last = self.runs.iter().find(|it| !it.run.is_prelude());
        let mut is_news = last.is_none_or(|it| it.run.holds_refusal() && !it.is_live());
        self.runs.retain(|it| std::mem::take(&mut is_news) || !it.run.is_prelude());
    }
}

impl SeenRun<'_> {
    pub fn is_live(&self) -> bool {
        self.run.is_open() && self.run.end.is_none()
    }

    fn is_named(&self, name: &str) -> bool {
        !name.is_empty()
            && (self.run.application == name
                || self.run.driver_name == name
                || self.pods.iter().any(|pod| &*pod.metadata.name == name))
    }
}

/// A driver in client mode has no id. It belongs to the last run whose executors it owned, if any.
fn adopt<'a>(jobs: &mut BTreeMap<String, SeenJob<'a>>, driver: &'a PodManifest, own: &Run) -> bool {
    if driver.metadata.has_application_id() || driver.metadata.role() != Some(Role::Driver) {
        return false;
    }
    let runs = jobs.values_mut().flat_map(|job| &mut job.runs);
    let owned =
        runs.filter(|it| it.run.driver == own.driver && it.run.application != own.application);
    let Some(last) = owned.max_by_key(|it| it.run.started) else { return false };
    last.run.merge(&Run { started: last.run.started, ..own.clone() });
    last.pods.push(driver);
    true
}

/// Groups pods by application id and then by driver, since Apache's operator reuses an id.
fn by_run(pods: &[PodManifest]) -> Vec<Vec<&PodManifest>> {
    let mut by_id: BTreeMap<&str, BTreeMap<&str, Vec<&PodManifest>>> = BTreeMap::new();
    for pod in pods {
        let driver = pod.metadata.driver().map_or("", |(_, uid)| uid);
        by_id.entry(pod.metadata.application()).or_default().entry(driver).or_default().push(pod);
    }
    let mut runs = Vec::new();
    for by_driver in by_id.into_values() {
        let are_one = by_driver.keys().filter(|uid| !uid.is_empty()).count() <= 1;
        if are_one {
            runs.push(by_driver.into_values().flatten().collect());
        } else {
            runs.extend(by_driver.into_values());
        }
    }
    runs
}

fn run_of(pods: &[&PodManifest]) -> Run {
    let count = |holds: &dyn Fn(&PodManifest) -> bool| {
        pods.iter().filter(|pod| holds(pod)).count().try_into().unwrap_or(u32::MAX)
    };
    let died_of = |cause| count(&|pod| death(pod).is_some_and(|death| death.cause == cause));
    let created = || pods.iter().filter_map(|pod| pod.metadata.created());
    let driver = pods.iter().find(|pod| pod.metadata.role() == Some(Role::Driver));
    let (name, uid) = pods.iter().find_map(|pod| pod.metadata.driver()).unwrap_or_default();
    let end = driver.and_then(|pod| end_of(pod, Timestamp::MAX));
    let application = pods.first().map_or("", |pod| pod.metadata.application());
    Run {
        driver: uid.into(),
        driver_name: name.into(),
        end: end.map(|(_, end)| end),
        ended: end.map(|(at, _)| at).filter(|&at| at < Timestamp::MAX),
        followed: created().max(),
        oom_kills: died_of(Cause::OomKilled),
        heap_failures: died_of(Cause::HeapExhausted),
        evictions: count(&|pod| pod.status.is_evicted()),
        rescued: pods.iter().any(|pod| pod.metadata.rescued_from().is_some()),
        ..Run::new(application, created().min().unwrap_or_default())
    }
}

pub fn death(pod: &PodManifest) -> Option<Death> {
    pod.death(spark_container::of(pod)?)
}
