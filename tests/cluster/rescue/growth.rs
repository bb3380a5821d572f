//! Which pods grow, and by how much.

use serde_json::json;

use super::run::{Run, guaranteed, memory, rescuing, small};
use super::{event, record_path, status, wait_for_record};
use crate::harness::{Release, submission};
use crate::jobs::site::Site;
use crate::support::objects::executor;

#[test]
fn new_and_running_executors_of_the_killed_size_grow_and_no_others() {
    let site = rescuing();
    let run = Run::new(&site, "leak");
    let [first, burstable, guaranteed] = [small(), small(), guaranteed()].map(|pod| run.start(pod));
    let mut bystander = run.named("bystander").labelled(small());
    bystander["metadata"]["labels"]["spark-app-name"] = "another".into();
    let bystander = run.cluster.create("leak", &bystander).unwrap().body;
    run.kill(&first);
    let redeclared = run.named("redeclared").start(executor("1", "512m", "1", "1Gi"));

    assert_eq!(memory(&run.create(small())), ["1664Mi"; 2]);
    assert_eq!(memory(&run.resized(&burstable, "1664Mi")), ["896Mi", "1664Mi"]);
    assert_eq!(memory(&run.resized(&guaranteed, "1664Mi")), ["1664Mi"; 2]);
    run.event_says("Warned", "Job leak: [oom-killed]");
    run.event_says("Resizing", "after a kill at 896 MiB");
    assert_eq!(memory(&run.current(&bystander)), ["896Mi"; 2]);
    assert_eq!(memory(&run.current(&redeclared)), ["1Gi"; 2]);
}

#[test]
fn new_replicas_know_the_declared_size_and_stop_at_three_times_that() {
    let mut site = rescuing();
    let run = Run::new(&site, "leak");
    let [first, second, third] = [(); 3].map(|()| run.start(small()));
    run.kill(&first);
    let [second, _] = [&second, &third].map(|pod| run.resized(pod, "1664Mi"));
    wait_for_record(run.cluster, "leak", "leak", "896Mi");

    site.restart(|_| {});
    let run = Run::new(&site, "leak");
    run.kill(&second);
    assert_eq!(memory(&run.create(small())), ["2688Mi"; 2]);
    run.kill(&run.resized(&third, "2688Mi"));
    assert_eq!(memory(&run.create(small())), ["2688Mi"; 2]);
    run.event_says("Capped", "rescue.maxGrowth");
    assert_eq!(site.metric("sparkfit_rescue_caps_total", &[("cap", "max-growth")]), 4.0);
}

#[test]
fn warn_mode_changes_no_pod_and_a_policy_alone_grows_only_new_ones() {
    let mut site = Site::start(Release::install(&["--set=rescue=true,mode=warn"]));
    let run = Run::new(&site, "trial");
    let [first, survivor] = [(); 2].map(|()| run.start(small()));
    run.kill(&first);
    assert_eq!(memory(&run.create(small())), ["896Mi"; 2]);
    wait_for_record(run.cluster, "trial", "trial", "896Mi");
    assert_eq!(memory(&run.current(&survivor)), ["896Mi"; 2]);

    site.restart(|site| {
        site.release.upgrade(&["--set=rescue=false"]);
        site.set_policy("grow", Some(&json!({"checks": {"oom-killed": "patch"}})));
    });
    let run = Run::new(&site, "trial");
    assert_eq!(memory(&run.create(small())), ["1664Mi"; 2]);
    run.event_says("NotResized", "pods/resize");
}

#[test]
fn a_refused_resize_is_reported_and_new_pods_still_grow() {
    let site = rescuing();
    let run = Run::new(&site, "unresizable");
    let [first, survivor] = [(); 2].map(|()| run.start(small()));
    // As an older kubelet reports it.
    let mut status = status::running(&survivor);
    status["status"]["containerStatuses"][0]["resources"].take();
    run.set_status(&survivor, &status);
    run.kill(&first);
    run.event_says("NotResized", "[oom-killed]");
    assert_eq!(memory(&run.create(small())), ["1664Mi"; 2]);
}

#[test]
fn a_killed_driver_starts_its_next_run_grown() {
    let site = rescuing();
    let run = Run::new(&site, "driver");
    let submit = |id| {
        let [mut driver, settings] =
            submission(id, None, "spark.driver.memory=900m\nspark.driver.memoryOverhead=508m");
        driver["metadata"]["labels"]["spark-app-name"] = run.job.into();
        driver["spec"]["containers"][0]["resources"] =
            json!({"requests": {"memory": "1408Mi"}, "limits": {"memory": "1408Mi"}});
        run.cluster.submit(run.job, &[driver, settings]).unwrap();
        run.current(&json!({"metadata": {"name": id}}))
    };
    run.kill(&submit("monday"));
    assert_eq!(event(run.cluster, run.job, "Warned")["involvedObject"]["name"], "monday");
    run.event_says("Warned", "spark.driver.memoryOverhead=1524m");
    assert_eq!(memory(&submit("tuesday")), ["2424Mi"; 2]);
}

#[test]
fn a_wave_of_kills_is_one_step_although_the_later_ones_show_our_resize() {
    let site = rescuing();
    let run = Run::new(&site, "wave");
    let [first, others @ ..] = [(); 4].map(|()| run.start(small()));
    run.kill(&first);
    for pod in &others {
        run.kill(&run.unconfirmed_resize(pod, "1664Mi"));
    }
    assert_eq!(memory(&run.create(small())), ["1664Mi"; 2]);
    wait_for_record(run.cluster, run.job, run.job, "896Mi");
    let events = run.cluster.events(run.job);
    assert!(
        events.iter().all(|it| !it["message"].to_string().contains("of 1664 MiB")),
        "{events:?}"
    );
}

#[test]
fn a_kill_that_is_reported_as_an_error_is_rescued_in_its_own_run() {
    let site = rescuing();
    let run = Run::new(&site, "missed");
    let [first, survivor] = [(); 2].map(|()| run.start(small()));
    run.set_status(&first, &status::killed_as_error(&first));
    run.resized(&survivor, "1664Mi");
    run.gives("1664Mi");
    run.event_says("Warned", "probably");
    assert!(run.named("next").is_giving("896Mi"));
}

#[test]
fn survivors_whose_declared_size_was_lost_grow_no_further_than_the_cap() {
    let mut site = rescuing();
    let run = Run::new(&site, "lost");
    let [first, second, third] = [(); 3].map(|()| run.start(small()));
    run.kill(&first);
    let [second, third] = [&second, &third].map(|pod| run.resized(pod, "1664Mi"));
    wait_for_record(run.cluster, run.job, run.job, "896Mi");
    site.restart(|site| drop(site.cluster().api.delete(&record_path("lost", "lost")).unwrap()));

    let run = Run::new(&site, "lost");
    run.kill(&second);
    let replacement = run.start(small());
    assert_eq!(memory(&replacement), ["896Mi"; 2]);
    assert_eq!(memory(&run.current(&third)), ["896Mi", "1664Mi"]);
    run.kill(&third);
    run.resized(&replacement, "2688Mi");
}
