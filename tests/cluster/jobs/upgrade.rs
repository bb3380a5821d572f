//! From the last release's binary and chart to today's, one replica at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use serde_json::{Value, json};

use super::site::{Application, NAMESPACE, POLICIES, Site};
use crate::harness::{Release, Replica, pods, records};
use crate::rescue::run::{memory, requests, small};
use crate::rescue::status;
use crate::support::objects::{creation, healthy_executor, limit, merged, patched};
use crate::support::{PATIENCE, Process, Signal, assert_contains, eventually, sparkfit};

/// The limit that the rescued jobs declare, and what each kill grows it to.
const STEPS: [&str; 4] = ["896Mi", "1664Mi", "3968Mi", "10880Mi"];

#[test]
fn an_upgrade_loses_nothing_and_disturbs_no_running_job() {
    let values = "--set=failClosed=true,rescue=true,shutdownDelaySeconds=0";
    let mut site = Site::start(Release::install_last_release(&[values]));
    let pod_changes = changes(&site, &pods(NAMESPACE), Vec::new());

    let notebook = idle_notebook_over_a_new_bound(&site);
    // Today's release leaves the date out of a job's name.
    let rescued = ["steady", "nightly-2027-01-02"].map(|job| Rescued::start(&site, job));
    let go_on = |site: &Site, step| {
        keeps_its_precedent(site, &notebook);
        for job in &rescued {
            job.grows_by_a_kill(site, step);
        }
    };
    go_on(&site, 1);
    for Rescued { application, .. } in &rescued {
        site.recorded(application, "amounts");
        site.record(&application.job, |record| record["kills"][0]["limit"] == STEPS[0]);
    }
    let (ca, policy) = (site.release.secret("ca.crt"), stored_policy(&site, "bounds"));

    let old_records = site.cluster().api.list(&records(NAMESPACE));
    site.release.upgrade(&["--reuse-values", "--set=image.tag=today"]);
    // The change to their CRD would have ended an earlier watch.
    let record_changes = changes(&site, &records(NAMESPACE), old_records);
    replace_oldest_replica(&mut site);
    assert_eq!(site.acting(), 1, "only today's release knows the Lease");
    go_on(&site, 2);
    each_release_adds_to_the_others_record(&site);

    replace_oldest_replica(&mut site);
    go_on(&site, 3);
    // These know only what is stored.
    replace_oldest_replica(&mut site);
    replace_oldest_replica(&mut site);
    keeps_its_precedent(&site, &notebook);
    for Rescued { application, .. } in &rescued {
        gives(&site, application, STEPS[3]);
        let next_run = site.client_mode(&application.job.replace("01-02", "01-03"), small());
        gives(&site, &next_run, STEPS[3]);
    }

    assert!(!ca.is_empty() && site.release.secret("ca.crt") == ca);
    assert!(site.release.bundles().iter().all(|bundle| *bundle == ca));
    // Statuses are reconsidered all together, so once this one has its own, the other's has been too.
    site.set_policy("later", Some(&only_in("canary", json!({}))));
    stored_policy(&site, "later");
    assert_eq!(stored_policy(&site, "bounds"), policy);

    no_record_lost_anything(&site, &record_changes);
    each_survivor_took_each_step_once(&site, &pod_changes, &rescued);
    for (job, name) in rescued.iter().zip(["steady", "nightly"]) {
        job.ends_as_one_run_of(&site, name);
    }
    for replica in site.replicas.split_off(0) {
        stop(&site, replica);
    }
}

/// A cluster-mode application, and an executor of it that outlives all the others.
struct Rescued {
    application: Application,
    survivor: Value,
}

impl Rescued {
    fn start(site: &Site, job: &str) -> Self {
        // These forecast the very pod that is asked for, so the precedent is the same whether the
        // replica that judged them writes first, or the one that saw only the pod.
        let settings = "spark.executor.memory=512m\nspark.kubernetes.executor.request.cores=500m";
        let application = site.cluster_mode(job, small(), settings).unwrap();
        let survivor = site.next_executor(&application).unwrap().body;
        set_status(site, &survivor, &status::running(&survivor));
        Self { application, survivor }
    }

    fn grows_by_a_kill(&self, site: &Site, step: usize) {
        let (api, before, after) = (&site.cluster().api, STEPS[step - 1], STEPS[step]);
        gives(site, &self.application, before);
        let victim = site.next_executor(&self.application).unwrap().body;
        assert_eq!(memory(&victim), [before; 2]);
        set_status(site, &victim, &status::running(&victim));
        set_status(site, &victim, &status::oom_killed(&victim));
        api.delete(&path(&victim)).unwrap();

        eventually("both replicas to see the kill", PATIENCE, || {
            next_executors(site, &self.application)
                .iter()
                .all(|it| limit(it, "memory") != before)
                .then_some(())
        });
        gives(site, &self.application, after);
        let resized = eventually("the survivor to be resized", PATIENCE, || {
            let pod = api.get(&path(&self.survivor)).unwrap().body;
            (limit(&pod, "memory") != before).then_some(pod)
        });
        assert_eq!(limit(&resized, "memory"), after);
        set_status(site, &resized, &status::running(&resized));
    }

    /// Both releases have counted its kills, and it may be in two records.
    fn ends_as_one_run_of(&self, site: &Site, job: &str) {
        let id = &self.application.id;
        let driver = json!({"metadata": {"name": id}});
        set_status(site, &driver, &json!({"status": {"phase": "Succeeded"}}));
        site.record(job, |record| entries(record, "runs").any(|run| run["end"] == "succeeded"));
        let why = why(site, job);
        let listed = entries(&why, "runs").filter(|run| run["application"] == *id);
        let listed: Vec<_> = listed.map(|run| json!([run["outcome"], run["oomKills"]])).collect();
        assert_eq!(listed, [json!(["succeeded", 3])], "{why:#}");
    }
}

/// With no pod left, only its record says that it may have the two cores that the policy now forbids.
fn idle_notebook_over_a_new_bound(site: &Site) -> Application {
    let notebook = site.client_mode("notebook", healthy_executor());
    site.next_executor(&notebook).unwrap();
    site.recorded(&notebook, "amounts");
    site.delete_executors();

    let bounds = json!({"executor": {"maxCores": 1}, "rescue": {"maxGrowth": 16}});
    site.set_policy("bounds", Some(&only_in(NAMESPACE, bounds)));
    let next_run = site.client_mode("notebook", healthy_executor());
    eventually("both replicas to enforce the policy", PATIENCE, || {
        site.ask_each(NAMESPACE, &next_run.executor)
            .iter()
            .all(|it| it["allowed"] == false)
            .then_some(())
    });
    notebook
}

#[track_caller]
fn keeps_its_precedent(site: &Site, notebook: &Application) {
    for pod in next_executors(site, notebook) {
        assert_eq!(pod["spec"], notebook.executor["spec"]);
    }
    let next_run = site.client_mode(&notebook.job, healthy_executor());
    for response in site.ask_each(NAMESPACE, &next_run.executor) {
        assert_contains(response["status"]["message"].as_str().unwrap(), "[pod-out-of-bounds]");
    }
}

/// A refused run has no pod, so only the replica that refused it can have written it.
fn each_release_adds_to_the_others_record(site: &Site) {
    let [old, new] = &site.replicas[..] else { panic!("there are two replicas") };
    for job in ["refused", "steady"] {
        for replica in [new, old, new] {
            let run = site.client_mode(job, healthy_executor());
            let review =
                merged(creation(&run.executor), &json!({"request": {"namespace": NAMESPACE}}));
            assert_eq!(site.release.connect(replica).review(&review)["allowed"], false);
            site.record(job, |record| {
                entries(record, "runs").any(|it| it["application"] == run.id)
            });
        }
    }
}

fn no_record_lost_anything(site: &Site, changes: &Receiver<Value>) {
    let last = site.cluster().api.list(&records(NAMESPACE));
    let histories = histories(changes, &last);
    assert_eq!(histories.len(), last.len(), "a record was deleted");
    let contents = |record: &Value| -> BTreeSet<String> {
        let runs = entries(record, "runs").map(|it| format!("the run {}", it["application"]));
        let precedents = entries(record, "precedents").filter(|it| it["amounts"].is_object());
        let precedents = precedents
            .map(|it| format!("the precedent {} of {}", it["amounts"]["given"], it["application"]));
        // A kill stands for those at each smaller step.
        let kills = entries(record, "kills").flat_map(|kill| {
            let step = STEPS.iter().position(|&it| kill["limit"] == it).unwrap();
            STEPS[..=step]
                .iter()
                .map(|limit| format!("the kill at {limit} of {}", kill["declared"]))
        });
        runs.chain(precedents).chain(kills).collect()
    };
    for [before, after] in histories.values().flat_map(|history| history.array_windows()) {
        let missing = &contents(before) - &contents(after);
        assert!(missing.is_empty(), "{missing:?} went from {before:#} to {after:#}");
    }
    for record in &last {
        let ids: Vec<_> = entries(record, "runs").map(|it| it["application"].as_str()).collect();
        assert_eq!(BTreeSet::from_iter(&ids).len(), ids.len(), "a run is there twice: {record:#}");
    }
}

fn each_survivor_took_each_step_once(site: &Site, changes: &Receiver<Value>, rescued: &[Rescued]) {
    let histories = histories(changes, &site.cluster().api.list(&pods(NAMESPACE)));
    for Rescued { survivor, .. } in rescued {
        let mut sizes: Vec<_> = histories[&uid(survivor)].iter().map(memory).collect();
        sizes.dedup();
        assert_eq!(sizes, STEPS.map(|limit| [STEPS[0], limit]));
    }
    let resizes = |code| requests(site.cluster(), &[("subresource", "resize"), ("code", code)]);
    println!("{} resizes lost a race", resizes("409"));
    assert_eq!(resizes("200"), 6.0, "two survivors took three steps, and no other pod any");
}

/// As a rolling update does: the new one is ready before the old one is told to stop.
fn replace_oldest_replica(site: &mut Site) {
    site.replicas.extend(site.release.start::<1>());
    let oldest = site.replicas.remove(0);
    stop(site, oldest);
    site.release.wait_until_called();
}

fn stop(site: &Site, mut replica: Replica) {
    site.release.service.remove(replica.address);
    replica.process.signal(Signal::TERM);
    let output = replica.process.wait(PATIENCE);
    for trouble in ["forbidden", "damaged", "cannot write", "cannot resize"] {
        assert!(!output.stderr.contains(trouble), "{trouble}: {}", output.stderr);
    }
    output.success();
}

/// The application's next executor, as each replica would admit it.
#[track_caller]
fn next_executors(site: &Site, application: &Application) -> Vec<Value> {
    let responses = site.ask_each(NAMESPACE, &application.executor);
    assert!(responses.iter().all(|it| it["allowed"] == true), "{responses:#?}");
    responses.iter().map(|response| patched(&application.executor, response)).collect()
}

#[track_caller]
fn gives(site: &Site, application: &Application, expected: &str) {
    let pods = next_executors(site, application);
    assert_eq!(
        pods.iter().map(memory).collect::<Vec<_>>(),
        [[expected; 2]; 2],
        "{}",
        application.job
    );
}

fn why(site: &Site, job: &str) -> Value {
    let mut why = sparkfit();
    why.env("KUBECONFIG", &site.cluster().kubeconfig);
    Process::run(why.args(["why", job, "-n", NAMESPACE, "--output=json"]), "")
        .success()
        .parse()
        .unwrap()
}

fn only_in(namespace: &str, spec: Value) -> Value {
    merged(
        spec,
        &json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}}),
    )
}

/// Waits until it has a status.
fn stored_policy(site: &Site, name: &str) -> Value {
    eventually("a policy's status", PATIENCE, || {
        let policy = site.cluster().api.get(&format!("{POLICIES}/{name}")).unwrap().body;
        let has_status = policy["status"]["conditions"].is_array();
        has_status.then(|| json!([uid(&policy), policy["spec"], policy["status"]]))
    })
}

/// Every state of a collection's objects from now on, after some earlier ones.
fn changes(site: &Site, collection: &str, earlier: Vec<Value>) -> Receiver<Value> {
    let (sender, receiver) = channel();
    let mut watch = earlier.into_iter().chain(site.cluster().api.watch(collection));
    thread::spawn(move || watch.try_for_each(|object| sender.send(object)));
    receiver
}

/// The states of each object by its uid, up to these last ones.
fn histories(changes: &Receiver<Value>, last: &[Value]) -> BTreeMap<String, Vec<Value>> {
    let version = |object: &Value| object["metadata"]["resourceVersion"].clone();
    let mut awaited: Vec<_> = last.iter().map(version).collect();
    let mut histories = BTreeMap::<_, Vec<_>>::new();
    while !awaited.is_empty() {
        let object = changes.recv_timeout(PATIENCE).expect("the watch shows each last state");
        awaited.retain(|it| *it != version(&object));
        histories.entry(uid(&object)).or_default().push(object);
    }
    histories
}

fn entries<'a>(record: &'a Value, field: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    record[field].as_array().into_iter().flatten()
}

fn uid(object: &Value) -> String {
    object["metadata"]["uid"].as_str().unwrap().into()
}

fn path(pod: &Value) -> String {
    format!("{}/{}", pods(NAMESPACE), pod["metadata"]["name"].as_str().unwrap())
}

fn set_status(site: &Site, pod: &Value, status: &Value) {
    site.cluster().api.patch(&format!("{}/status", path(pod)), status).unwrap();
}
