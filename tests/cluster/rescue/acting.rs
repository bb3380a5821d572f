//! One replica acts, and another carries on where it stopped.

use serde_json::json;

use super::run::{Run, requests, rescuing, small};
use super::status;
use crate::harness::{Replica, pods};
use crate::jobs::site::Site;
use crate::support::net::metric_sum;
use crate::support::objects::limit;
use crate::support::{PATIENCE, Signal, eventually};

const RESIZES: [(&str, &str); 2] = [("subresource", "resize"), ("code", "200")];

fn is_acting(replica: &Replica) -> bool {
    metric_sum(&replica.metrics(), "sparkfit_acting", &[]) > 0.0
}

/// Takes the acting replica out of the Service, and leaves it running.
fn take_acting(site: &mut Site) -> Replica {
    let index =
        eventually("a replica to act", PATIENCE, || site.replicas.iter().position(is_acting));
    let acting = site.replicas.remove(index);
    site.release.service.remove(acting.address);
    acting
}

#[test]
fn a_rescue_that_a_crash_cuts_short_is_finished_by_the_other_replica_with_one_resize_a_pod() {
    const SURVIVORS: u32 = 300;
    let mut site = rescuing();
    let run = Run::new(&site, "large");
    let first = run.start(small());
    (0..SURVIVORS).for_each(|_| drop(run.create(small())));
    let mut acting = take_acting(&mut site);

    let run = Run::new(&site, "large");
    let mut watched = run.cluster.api.watch(&pods(run.job));
    run.set_status(&first, &status::oom_killed(&first));
    watched.find(|pod| limit(pod, "memory") == "1664Mi").unwrap();
    acting.process.kill();
    assert!(requests(run.cluster, &RESIZES) < SURVIVORS.into(), "it was over before the crash");

    let grown = eventually("every survivor to grow", PATIENCE, || {
        let mut all = run.cluster.api.list(&pods(run.job));
        all.retain(|pod| limit(pod, "memory") == "1664Mi");
        (all.len() == SURVIVORS as usize).then_some(all)
    });
    assert!(grown.iter().all(|pod| pod["metadata"]["generation"] == 2));
    assert!(requests(run.cluster, &RESIZES) <= SURVIVORS.into());
}

#[test]
fn a_replica_that_is_told_to_stop_hands_the_lease_over_and_a_kill_meanwhile_is_rescued() {
    let mut site = rescuing();
    let lease = "/apis/coordination.k8s.io/v1/namespaces/sparkfit/leases/sparkfit";
    for job in ["monday", "tuesday"] {
        let run = Run::new(&site, job);
        let [first, survivor] = [(); 2].map(|()| run.start(small()));
        let mut old = take_acting(&mut site);
        let holder = |site: &Site| {
            site.cluster().api.get(lease).unwrap().body["spec"]["holderIdentity"].take()
        };
        let before = holder(&site);
        old.process.signal(Signal::TERM);
        Run::new(&site, job).set_status(&first, &status::oom_killed(&first));
        old.process.wait(PATIENCE).success();
        assert_ne!(holder(&site), before, "it was left to expire");

        let resized = Run::new(&site, job).resized(&survivor, "1664Mi");
        assert_eq!(resized["metadata"]["generation"], 2);
        site.replicas.extend(site.release.start::<1>());
        assert_eq!(site.replicas.iter().filter(|it| is_acting(it)).count(), 1);
    }
}

#[test]
fn thirty_kills_at_the_cap_cause_a_few_writes_and_no_list() {
    let site = rescuing();
    site.set_policy("tight", Some(&json!({"rescue": {"maxGrowth": 1.5}})));
    site.settle();
    let run = Run::new(&site, "leak");
    run.kill(&run.start(small()));
    let [at_the_cap, _survivor] = [(); 2].map(|()| run.start(small()));
    run.kill(&at_the_cap);
    super::wait_for_record(run.cluster, run.job, run.job, "1344Mi");

    let counts = || {
        let lists = [("verb", "LIST"), ("resource", "pods"), ("scope", "namespace")];
        let writes = [("verb", "PUT"), ("resource", "sparkjobrecords")];
        [requests(run.cluster, &lists), requests(run.cluster, &writes)]
    };
    let before = counts();
    (0..30).for_each(|_| run.kill(&run.start(small())));
    run.record(|record| record["runs"][0]["oomKills"] == 32);
    let [lists, writes] = [0, 1].map(|index| counts()[index] - before[index]);
    assert!(lists == 0.0 && writes <= 6.0, "{lists} lists, {writes} writes");
}
