//! Work is bounded by its cost, and an executor waits for none of it. The benchmark has the times.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use sparkfit::entrances::pod::{self, Terms};
use sparkfit::manifest::PodManifest;
use sparkfit::spark::spark_container;

use super::api_server::{Answer, ApiServer};
use super::limits::connect;
use crate::support::costly::{
    PLAIN, TANGLED, expanding_executor, faulty_executor, refused_gate, script, scripted_driver,
    stored_driver, with_scripts,
};
use crate::support::objects::{client_driver, creation, env, healthy_executor, merged};
use crate::support::{Webhook, assert_contains};

/// The CPU time that a replica spends on a review, and its response.
fn cost(webhook: &Webhook, review: &Value) -> (Duration, Value) {
    let before = webhook.process.cpu_time();
    let response = webhook.review("/mutate", review);
    (webhook.process.cpu_time().saturating_sub(before), response)
}

fn storing(driver: Value) -> ApiServer {
    ApiServer::start(move |request| {
        let is_driver = request.target.contains("/pods/driver");
        if is_driver { Answer::Json(200, driver.clone()) } else { Answer::Usual }
    })
}

fn manifest(pod: Value) -> PodManifest {
    serde_json::from_value(pod).unwrap()
}

/// CPU time is counted in ticks, and is higher on a busy machine.
const SLACK: Duration = Duration::from_millis(200);

#[test]
fn a_stored_drivers_scripts_cost_its_gate_little_more_than_any_text_of_their_size() {
    let gate = |script: &str| {
        let api = storing(stored_driver(script));
        cost(&Webhook::start(&api.args()), &refused_gate())
    };
    let (usual, refusal) = gate(&PLAIN.repeat(119_000 / PLAIN.len()));
    assert_contains(&refusal["status"].to_string(), "Fix: ");
    for line in [TANGLED, PLAIN] {
        let (spent, response) = gate(&script(line, 119_000));
        assert_eq!(response, refusal);
        assert!(spent < 4 * usual + SLACK, "{spent:?} against {usual:?}");
    }
}

#[test]
fn nor_do_they_cost_the_watch_more() {
    let list = |script: &str| {
        let in_client_mode = |mut pod: Value| {
            pod["spec"]["containers"].as_array_mut().unwrap().pop();
            merged(pod, &json!({"metadata": {"name": "client", "uid": "2"}}))
        };
        let pods = [stored_driver(script), in_client_mode(stored_driver(script))];
        let api = ApiServer::start(move |request| {
            if request.lists("pods") && request.selects("driver") {
                Answer::list(&pods, "")
            } else {
                Answer::Usual
            }
        });
        // It is ready only once it has read the list.
        Webhook::start(&api.args()).process.cpu_time()
    };
    let usual = list(&PLAIN.repeat(119_000 / PLAIN.len()));
    let spent = list(&script(TANGLED, 119_000));
    // Starting up counts too, and varies. Parsing the scripts would take many seconds.
    assert!(spent < 2 * usual + 5 * SLACK, "{spent:?} against {usual:?}");
}

#[test]
fn an_objects_scripts_share_one_budget() {
    let script = script(PLAIN, 20_000).replace("x.py", "--driver-memory 8g x.py");
    let read_beside = |sidecars| {
        let mut pod = with_scripts(scripted_driver(&script), sidecars, &format!("echo {script}"));
        // Of containers that look alike, the last is read first.
        pod["spec"]["containers"].as_array_mut().unwrap().reverse();
        let pod = pod::read(&manifest(pod), Terms::Submitter).unwrap();
        (pod.heap.is_some(), pod.problems.unreadable.len())
    };
    assert_eq!(read_beside(2), (true, 0));
    assert_eq!(read_beside(15), (false, 1));
}

#[test]
fn eight_tangled_scripts_cost_about_as_much_as_one() {
    let webhook = Webhook::start(&[]);
    let [(one, _), (eight, response)] = [1, 8].map(|count| {
        let pod = with_scripts(scripted_driver("true"), count, &script(TANGLED, 119_000));
        cost(&webhook, &creation(&pod))
    });
    assert_contains(&response["warnings"].to_string(), "[unreadable-value]");
    assert!(eight < 2 * one + SLACK, "{eight:?} against {one:?}");
}

#[test]
fn a_watch_finds_a_scripts_container_and_does_not_read_the_script() {
    let waiter = json!({"name": "sidecar", "command": ["sh", "-c", "pgrep -f spark-submit -n"]});
    let command = ["spark-submit", "--driver-memory", "8g", "x.py"];
    for (mut driver, heap_is_seen) in
        [(scripted_driver(&command.join(" ")), false), (client_driver(&command), true)]
    {
        driver["spec"]["containers"].as_array_mut().unwrap().push(waiter.clone());
        let driver = manifest(driver);
        let (watched, reviewed) = (
            pod::read_without_scripts(&driver).unwrap(),
            pod::read(&driver, Terms::Submitter).unwrap(),
        );
        assert_eq!(&*spark_container::of(&driver).unwrap().name, "spark");
        assert_eq!((watched.container, reviewed.container), (0, 0));
        assert_eq!(watched.memory.container().limit, reviewed.memory.container().limit);
        assert_eq!((watched.heap.is_some(), reviewed.heap.is_some()), (heap_is_seen, true));
        assert!(watched.problems.unreadable.is_empty());
    }
}

#[test]
fn a_script_and_not_its_looks_decides_which_container_is_judged() {
    let driver = scripted_driver("S=spark-submit; $S --driver-memory 8g x.py");
    let printer = "echo spark-submit --driver-memory 1g x.py";
    let mut pod = with_scripts(driver, 1, printer);
    pod["spec"]["containers"].as_array_mut().unwrap().reverse();
    assert_eq!(Webhook::start(&[]).verdict(&pod), "refused heap-over-limit");
}

#[test]
fn a_deploy_mode_from_a_variable_counts() {
    let webhook = Webhook::start(&[]);
    for (mode, verdict) in [("client", "refused heap-over-limit"), ("cluster", "admitted")] {
        let mut pod = scripted_driver("spark-submit --deploy-mode $MODE --driver-memory 8g x.py");
        pod["spec"]["containers"][0]["env"] = env(&[("MODE", mode)]);
        assert_eq!(webhook.verdict(&pod), verdict);
    }
}

#[test]
fn executors_overtake_a_queue_of_costly_reviews() {
    const QUEUE: usize = 12;
    let api = storing(stored_driver(&script(TANGLED, 119_000)));
    let webhook = Webhook::start(&api.args());
    let dry = |review| merged(review, &json!({"request": {"dryRun": true}})).to_string();
    let healthy = dry(creation(&healthy_executor()));
    for (name, costly) in [
        ("scripts", creation(&scripted_driver(&script(TANGLED, 12_000)))),
        ("a large driver's gate", refused_gate()),
        ("references", creation(&expanding_executor())),
        ("many parts", creation(&faulty_executor(900))),
    ] {
        let (costly, answered) = (dry(costly), AtomicUsize::new(0));
        let mut executors = connect(&webhook);
        let mut queue: Vec<_> = (0..QUEUE).map(|_| connect(&webhook)).collect();
        for connection in &mut queue {
            connection.stall(costly.as_bytes()).unwrap();
        }
        for connection in &mut queue {
            connection.send(b"}").unwrap();
        }
        let overtaken = thread::scope(|scope| {
            for connection in &mut queue {
                scope.spawn(|| {
                    assert_eq!(connection.reply().unwrap().status, 200);
                    answered.fetch_add(1, Ordering::Relaxed);
                });
            }
            let mut count = 0;
            while answered.load(Ordering::Relaxed) < QUEUE {
                assert_eq!(executors.post(healthy.as_bytes()).unwrap().status, 200);
                count += 1;
            }
            count
        });
        // If it waited with them, one or two would be answered in that time.
        assert!(overtaken > 5, "{overtaken} executors were answered beside {name}");
    }
}

#[test]
fn what_look_ups_bring_is_held_within_a_bound() {
    let padding = json!({"metadata": {"annotations": {"padding": "x".repeat(1 << 20)}}});
    let api = storing(merged(stored_driver("true"), &padding));
    let webhook = Webhook::start(&api.args());
    let before = webhook.process.peak_rss();
    thread::scope(|scope| {
        for _ in 0..100 {
            scope
                .spawn(|| assert_eq!(webhook.review("/mutate", &refused_gate())["allowed"], false));
        }
    });
    let growth = (webhook.process.peak_rss() - before) >> 20;
    assert!(growth < 60, "{growth} MiB");
}
