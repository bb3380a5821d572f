//! Several running applications in one quota.

use serde_json::{Value, json};
use sparkfit::amount::Memory;
use sparkfit::decision::rescue::resize;
use sparkfit::jobs::{Declared, Identity, JobName};
use sparkfit::manifest::status::Cause;

use super::{Case, read};
use crate::jobs::replica::{NAMESPACE, Replica, at, parsed, resized, with};
use crate::support::objects::{executor, limit};

struct Namespace {
    replica: Replica,
    hard: u64,
    /// What pods that are not Spark's hold.
    foreign: u64,
    /// Each application's declared size, and the most executors that it has had.
    applications: Vec<(u64, usize)>,
    /// With their applications.
    pods: Vec<(usize, Value)>,
    created: usize,
}

fn mib(pod: &Value) -> u64 {
    limit(pod, "memory").as_str().unwrap().trim_end_matches("Mi").parse().unwrap()
}

fn with_limit(mut pod: Value, mib: u64) -> Value {
    pod["spec"]["containers"][0]["resources"]["limits"]["memory"] = format!("{mib}Mi").into();
    pod
}

impl Namespace {
    fn used(&self) -> u64 {
        self.foreign + self.pods.iter().map(|(_, pod)| mib(pod)).sum::<u64>()
    }

    fn asked(&self, application: usize) -> Value {
        let (name, job) = (format!("pod-{}", self.created), format!("job-{application}"));
        let labels = json!({"spark-app-selector": job, "spark-app-name": job});
        let pod = executor("1", "512m", "1", &format!("{}Mi", self.applications[application].0));
        with(pod, &json!({"namespace": NAMESPACE, "name": name, "uid": name, "labels": labels}))
    }

    /// What the webhook would know, if the application is being rescued.
    fn case(&self, asked: &Value) -> Option<Case> {
        let (metadata, table, now) =
            (&parsed(asked).metadata, &self.replica.table, at(self.replica.second));
        let identity = Identity::of(NAMESPACE, metadata);
        let recalled = table.recall(identity, JobName::of(metadata), Some(0), now);
        let kill = *recalled.kills.find(Cause::OomKilled, Declared::of(&read(asked))?)?;
        let commitments = table.commitments(identity, Some(0), now);
        let case = Case { kill, fleet: recalled.fleet, commitments, ..Case::killed(asked, 0) };
        Some(case.quota("limits.memory", self.hard, self.used()))
    }

    fn create(&mut self, application: usize) {
        let mut pod = self.asked(application);
        if let Some(case) = self.case(&pod) {
            let annotations =
                json!({"annotations": {"sparkfit.dev/rescued": limit(&pod, "memory")}});
            pod = with(with_limit(pod.clone(), case.admit(&pod).1), &annotations);
        }
        self.replica.store(&pod);
        self.pods.push((application, pod));
        self.created += 1;
    }

    fn end(&mut self, index: usize, reason: &str) {
        let (_, mut pod) = self.pods.swap_remove(index);
        let end = json!({"terminated": {"reason": reason, "finishedAt": at(self.replica.second)}});
        pod["status"] =
            json!({"phase": "Failed", "containerStatuses": [{"name": "spark", "state": end}]});
        self.replica.store(&pod);
        self.replica.delete(&pod);
    }

    /// Like the controller, it decides on all of an application's pods before it resizes any.
    fn resize(&mut self, application: usize) -> Option<()> {
        let asked = self.asked(application);
        let case = self.case(&asked)?;
        for (_, pod) in self.pods.iter_mut().filter(|(of, _)| *of == application) {
            let growth = case.with(|it| resize(&read(pod), &read(&asked), &it));
            if let Some(growth) = growth.filter(|_| Memory::mib(mib(pod)) <= case.kill.limit) {
                *pod = resized(with_limit(pod.clone(), growth.to.whole_mib()));
                self.replica.store(pod);
            }
        }
        Some(())
    }
}

/// Without sparkfit, the quota holds every application at the most executors that it has had.
#[test]
fn no_executor_that_would_have_been_stored_without_sparkfit_is_rejected_with_it() {
    let (mut random, mut grown) = (fastrand::Rng::with_seed(24), 0);
    for round in 0..60 {
        let size = |random: &mut fastrand::Rng| (random.u64(896..2000), random.usize(1..6));
        let applications: Vec<_> = (0..random.usize(2..5)).map(|_| size(&mut random)).collect();
        let foreign = random.u64(..3000);
        let needed: u64 = applications.iter().map(|&(mib, most)| mib * most as u64).sum();
        let spare = if round % 4 == 0 { 0 } else { random.u64(..8000) };
        let (replica, hard) = (Replica::default(), foreign + needed + spare);
        let mut namespace =
            Namespace { replica, hard, foreign, applications, pods: Vec::new(), created: 0 };
        for (application, (_, most)) in namespace.applications.clone().into_iter().enumerate() {
            (0..most).for_each(|_| namespace.create(application));
        }
        for _ in 0..40 {
            namespace.replica.second += random.i64(0..20);
            let application = random.usize(..namespace.applications.len());
            let own = namespace.pods.iter().enumerate().filter(|(_, (of, _))| *of == application);
            let own: Vec<usize> = own.map(|(index, _)| index).collect();
            match random.u8(..5) {
                // One that has had no pod for a minute is not running.
                0 if own.len() > 1 => namespace.end(own[random.usize(..own.len())], "OOMKilled"),
                1 if own.len() > 1 => namespace.end(own[random.usize(..own.len())], "Completed"),
                2 => _ = namespace.resize(application),
                _ if own.len() < namespace.applications[application].1 => {
                    namespace.create(application);
                }
                _ => {}
            }
            let growth =
                namespace.pods.iter().map(|(of, pod)| mib(pod) - namespace.applications[*of].0);
            let growth: u64 = growth.sum();
            assert!(
                growth <= spare / 2,
                "round {round}: {growth} MiB of growth, with {spare} to spare"
            );
            assert!(namespace.used() <= hard, "round {round}");
            grown += u32::from(growth > 0);
        }
    }
    assert!(grown > 500, "only {grown} steps had a grown pod");
}
