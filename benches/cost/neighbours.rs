//! A healthy executor's review, and the effect of a kill, beside whatever might hold them up.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::{Cluster, Release, pods};
use crate::inputs::{THROTTLED_JOB, executor, recorded};
use crate::load::ADMITTED;
use crate::stand_in::{Answer, ApiServer};
use crate::support::costly::{
    PLAIN, TANGLED, expanding_executor, faulty_executor, refused_gate, script, scripted_driver,
    stored_driver, with_scripts,
};
use crate::support::net::metric_sum;
use crate::support::objects::{creation, healthy_executor, merged};
use crate::support::wire::Connection;
use crate::support::{PATIENCE, Webhook, eventually};
use crate::{goal, memory, mib, percentile, status};

const TARGET_MS: f64 = 50.0;
const KILLS: usize = 100;
/// Before each kill, so that a neighbour is measured for at least 4 s.
const KILL_PAUSE: Duration = Duration::from_millis(40);
const PROBE_PAUSE: Duration = Duration::from_millis(4);
const CROWD: usize = 50;

/// What goes on beside the executors that are timed.
enum Neighbour<'a> {
    /// This many clients, each of which sends the review again as soon as it is answered.
    Reviews(usize, Value),
    Repeats(&'a (dyn Fn() + Sync)),
}

/// Where pods are stored.
enum Store<'a> {
    /// With the time at which a bare watch of our own sees each kill.
    Real(&'a Cluster, Mutex<mpsc::Receiver<Instant>>),
    /// The events of a stand-in's watch.
    StandIn(mpsc::SyncSender<Value>),
}

const HEADING: &str = "| Beside | Their rate, /s | A healthy executor's p99, ms | A kill's p99, ms | The same on a bare watch, ms | Peak memory, MiB |\n|---|--:|--:|--:|--:|--:|";

pub fn on_a_real_api_server() {
    use Neighbour::{Repeats, Reviews};
    let release = Release::install(&["--set=rescue=true"]);
    let cluster = &release.cluster;
    let kubeconfig = cluster.kubeconfig_for("sparkfit", "sparkfit");
    let args = ["--rescue", "--kubeconfig", kubeconfig.to_str().unwrap()];

    let [tangled_gate, plain_gate] =
        [("tangled", TANGLED), ("plain", PLAIN)].map(|(name, line)| gate_of(cluster, name, line));
    let changes = AtomicUsize::new(0);
    let change_status = |pod: &str| {
        let message = changes.fetch_add(1, Ordering::Relaxed).to_string();
        let path = format!("{}/{pod}/status", pods("default"));
        cluster.api.patch(&path, &json!({"status": {"message": message}})).unwrap();
        sleep(Duration::from_millis(200));
    };
    let crowd = |pod| Reviews(CROWD, creation(&pod));
    let with_long_scripts = |pod| with_scripts(pod, 8, &script(TANGLED, 119_000));
    let large = store_pod(cluster, with_long_scripts(executor("large", 0)));
    let change_driver = || change_status("tangled");
    let change_executor = || change_status(large["name"].as_str().unwrap());
    let neighbours = [
        ("nothing", Reviews(0, Value::Null)),
        ("gates whose driver has eight tangled scripts of 119 kB", Reviews(4, tangled_gate)),
        ("the same with plain scripts", Reviews(4, plain_gate)),
        ("changes to that driver's status", Repeats(&change_driver)),
        ("the same for an executor with those scripts", Repeats(&change_executor)),
        (
            "drivers with a tangled script of 15 kB",
            crowd(scripted_driver(&script(TANGLED, 15_000))),
        ),
        (
            "drivers with eight of 119 kB",
            Reviews(8, creation(&with_long_scripts(scripted_driver("true")))),
        ),
        ("executors with eight of 119 kB", crowd(with_long_scripts(healthy_executor()))),
        ("executors whose variables expand", crowd(expanding_executor())),
        ("executors with many faults", crowd(faulty_executor(9))),
        ("the same with 900 sidecars and volumes", crowd(faulty_executor(900))),
    ];
    println!("{HEADING}");
    let store = Store::Real(cluster, bare_watch(cluster).into());
    for (name, neighbour) in &neighbours {
        measure(name, &Webhook::start(&args), &store, neighbour);
    }

    let unread = Webhook::start_unread(&args);
    measure("repairs, with standard error unread", &unread, &store, &repairs());
    assert!(metric_sum(&unread.metrics(), "sparkfit_log_lines_dropped_total", &[]) > 0.0);
}

/// One watch of all the pods, by a client that parses nothing. It ends with the API server.
fn bare_watch(cluster: &Cluster) -> mpsc::Receiver<Instant> {
    let (events, (seen, kills)) = (cluster.api.watch_text(&pods("default")), mpsc::channel());
    let mut kills_shown = events.filter(|event| event.contains("OOMKilled"));
    thread::spawn(move || kills_shown.try_for_each(|_| seen.send(Instant::now())));
    kills
}

/// Gives its metadata.
fn store_pod(cluster: &Cluster, mut pod: Value) -> Value {
    for container in pod["spec"]["containers"].as_array_mut().unwrap() {
        container["image"] = "spark".into();
    }
    cluster.create("default", &pod).unwrap().body["metadata"].take()
}

/// Stores a driver with scripts of this line, and gives the review of its settings.
fn gate_of(cluster: &Cluster, name: &str, line: &str) -> Value {
    let metadata = json!({"name": name, "uid": null, "resourceVersion": null});
    let driver = merged(stored_driver(&script(line, 119_000)), &json!({"metadata": metadata}));
    let uid = store_pod(cluster, driver)["uid"].take();
    let metadata = json!({"ownerReferences": [{"kind": "Pod", "name": name, "uid": uid}]});
    merged(refused_gate(), &json!({"request": {"object": {"metadata": metadata}}}))
}

fn repairs() -> Neighbour<'static> {
    let review = recorded(THROTTLED_JOB, "executor-pod");
    Neighbour::Reviews(4, merged(review, &json!({"request": {"namespace": "default"}})))
}

/// It holds too many records of one namespace, and answers every change to a record with 429.
pub fn on_a_throttled_api_server() {
    let record =
        |index| merged(memory::record(index), &json!({"metadata": {"namespace": "default"}}));
    let records: Vec<Value> = (0..900).map(record).collect();
    let (events, next_event) = mpsc::sync_channel(0);
    let next_event = Mutex::new(next_event);
    let api = ApiServer::start(move |request| {
        if request.lists("sparkjobrecords") {
            Answer::list(&records, "")
        } else if request.watches("pods") && request.selects("executor") {
            next_event.lock().unwrap().recv().map_or(Answer::Usual, Answer::Modified)
        } else if request.method == "GET" || request.target.contains("/leases") {
            Answer::Usual
        } else {
            Answer::failure(429)
        }
    });
    let webhook = Webhook::start(&[&["--rescue"][..], &api.args()].concat());
    let name = "repairs, with 900 records and every write answered 429";
    println!("{HEADING}");
    measure(name, &webhook, &Store::StandIn(events), &repairs());
    eventually("a throttled write", PATIENCE, || {
        api.seen(|it| it.method != "GET" && it.target.contains("/sparkjobrecords")).pop()
    });
}

impl Store<'_> {
    fn create(&self, pod: Value) -> Value {
        match self {
            Self::Real(cluster, _) => cluster.create("default", &pod).unwrap().body,
            Self::StandIn(events) => {
                let metadata = json!({
                    "namespace": "default", "uid": pod["metadata"]["name"], "resourceVersion": "1",
                    "creationTimestamp": jiff::Timestamp::now(),
                });
                let pod = merged(pod, &json!({"metadata": metadata}));
                events.send(pod.clone()).unwrap();
                pod
            }
        }
    }

    /// When the last kill was there for a watch to read.
    fn kill_shown(&self) -> Option<Instant> {
        let Self::Real(_, kills) = self else { return None };
        Some(kills.lock().unwrap().recv_timeout(PATIENCE).unwrap())
    }

    /// Returns once the kill is stored.
    fn kill(&self, pod: &Value) {
        let (name, status) = (pod["metadata"]["name"].as_str().unwrap(), status::oom_killed(pod));
        match self {
            Self::Real(cluster, _) => {
                cluster.api.patch(&format!("{}/{name}/status", pods("default")), &status).unwrap();
            }
            Self::StandIn(events) => events.send(merged(pod.clone(), &status)).unwrap(),
        }
    }
}

fn measure(name: &str, webhook: &Webhook, store: &Store, neighbour: &Neighbour) {
    static NEXT_JOB: AtomicUsize = AtomicUsize::new(0);
    let connect =
        || Connection::open(webhook.address, "localhost", &webhook.certificate.pem).unwrap();
    let jobs = (0..KILLS).map(|_| format!("killed-{}", NEXT_JOB.fetch_add(1, Ordering::Relaxed)));
    let victims: Vec<_> = jobs.map(|job| (store.create(executor(&job, 0)), job)).collect();

    let (is_over, done, started) = (AtomicBool::new(false), AtomicUsize::new(0), Instant::now());
    let repeat = |step: &mut dyn FnMut()| {
        while !is_over.load(Ordering::Relaxed) {
            step();
            done.fetch_add(1, Ordering::Relaxed);
        }
    };
    let (reviews, (kills, shown), rate) = thread::scope(|scope| {
        match neighbour {
            Neighbour::Repeats(step) => drop(scope.spawn(|| repeat(&mut || step()))),
            Neighbour::Reviews(clients, review) => {
                for _ in 0..*clients {
                    let (mut connection, body) = (connect(), review.to_string());
                    let mut send = move || {
                        let reply = connection.post(body.as_bytes()).unwrap();
                        assert_eq!(reply.status, 200, "{}", reply.body);
                    };
                    scope.spawn(move || repeat(&mut send));
                }
            }
        }
        let killer = scope.spawn(|| time_kills(connect(), store, &victims));
        let reviews = time_reviews(connect(), || killer.is_finished());
        is_over.store(true, Ordering::Relaxed);
        let rate = done.load(Ordering::Relaxed) as f64 / started.elapsed().as_secs_f64();
        (reviews, killer.join().unwrap(), rate)
    });
    let [reviews, kills] = [reviews, kills].map(|it| goal::at_most(percentile(it, 99), TARGET_MS));
    println!(
        "| {name} | {rate:.0} | {reviews} | {kills} | {:.1} | {:.0} |",
        percentile(shown, 99),
        mib(webhook.process.peak_rss())
    );
}

fn time_reviews(mut connection: Connection, is_over: impl Fn() -> bool) -> Vec<f64> {
    let (review, mut times) = (creation(&executor("healthy", 0)).to_string(), Vec::new());
    while !is_over() {
        let sent = Instant::now();
        let reply = connection.post(review.as_bytes()).unwrap();
        let took = sent.elapsed();
        assert!(reply.body.contains(ADMITTED), "{}", reply.body);
        // A stall also counts against the reviews that would have been sent during it.
        let missed = (0..).map_while(|count| took.checked_sub(PROBE_PAUSE * count));
        times.extend(missed.map(|waited| waited.as_secs_f64() * 1000.0));
        sleep(PROBE_PAUSE);
    }
    times
}

/// For each job, the time from its executor's kill until the next one is grown, and until a watch shows it.
fn time_kills(
    mut connection: Connection,
    store: &Store,
    victims: &[(Value, String)],
) -> (Vec<f64>, Vec<f64>) {
    let time = |(victim, job): &(Value, String)| -> (f64, f64) {
        let next = merged(creation(&executor(job, 1)), &json!({"request": {"dryRun": true}}));
        let next = next.to_string();
        let mut grows = || connection.post(next.as_bytes()).unwrap().body.contains(r#""patch""#);
        assert!(!grows());
        sleep(KILL_PAUSE);
        store.kill(victim);
        let stored = Instant::now();
        while !grows() {
            assert!(stored.elapsed() < PATIENCE, "the kill changes no verdict");
            sleep(Duration::from_millis(1));
        }
        let ends = [Instant::now(), store.kill_shown().unwrap_or(stored)];
        ends.map(|end| end.duration_since(stored).as_secs_f64() * 1000.0).into()
    };
    victims.iter().map(time).collect()
}
