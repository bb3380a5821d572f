//! Sixteen clients on kept-alive TLS connections, each waiting for one answer at a time.

use std::fs::{self, DirEntry};
use std::io::Write;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::inputs::{HEALTHY_JOB, THROTTLED_JOB, recorded};
use crate::percentile;
use crate::support::objects::merged;
use crate::support::wire::Connection;
use crate::support::{Process, Webhook};

pub const CONNECTIONS: usize = 16;
/// Many short ones, in turn, so that a slow spell of the machine falls on every server alike.
pub const ROUNDS: usize = 7;
pub const ROUND: Duration = Duration::from_secs(1);
pub const NAMESPACES: u64 = 5000;
pub const PODS_PER_APPLICATION: u64 = 100;

/// Wherever a review holds one of these, each request gets a number of that width in its place.
pub const POD: &str = "##########";
pub const NAMESPACE: &str = "@@@@";
pub const APPLICATION: &str = "%%%%%%%%";
static NEXT_POD: AtomicU64 = AtomicU64::new(0);

/// What an answer contains. An admitted one ends there, with no warning and no patch.
pub const ADMITTED: &str = r#""allowed":true}"#;
pub const REPAIRED: &str = r#""patch":"#;
pub const REFUSED: &str = r#""allowed":false"#;

#[derive(Clone, Copy)]
pub enum Until {
    Elapsed(Duration),
    Sent(usize),
}

/// The review of an executor, and what sparkfit's answer must contain.
pub struct Traffic {
    pub name: &'static str,
    pub review: Value,
    pub expected: &'static str,
}

impl Traffic {
    pub fn admitted() -> Self {
        Self { name: "admitted", review: executor_of(HEALTHY_JOB), expected: ADMITTED }
    }

    pub fn repaired() -> Self {
        Self { name: "repaired", review: executor_of(THROTTLED_JOB), expected: REPAIRED }
    }
}

fn executor_of(job: &str) -> Value {
    ever_new(recorded(job, "executor-pod"))
}

/// An object that was seen before would not be logged again, and so would be cheaper.
pub fn ever_new(review: Value) -> Value {
    let object = json!({"metadata": {"name": format!("spark-{POD}")}});
    merged(
        review,
        &json!({"request": {"namespace": format!("team-{NAMESPACE}"), "object": object}}),
    )
}

pub struct Target<'a> {
    pub process: &'a Process,
    pub address: SocketAddr,
    pub ca: &'a str,
    pub path: &'a str,
    /// That of every answer.
    pub status: u16,
}

pub struct Measured {
    pub reviews: usize,
    pub per_cpu_second: f64,
    pub p50_ms: f64,
    pub p99_ms: f64,
    /// How often, for each review, one of the server's threads ran out of work.
    pub sleeps: f64,
}

impl Measured {
    pub fn cpu_micros(&self) -> f64 {
        1e6 / self.per_cpu_second
    }
}

impl<'a> Target<'a> {
    pub fn of(webhook: &'a Webhook) -> Self {
        Self {
            process: &webhook.process,
            address: webhook.address,
            ca: &webhook.certificate.pem,
            path: "/mutate",
            status: 200,
        }
    }

    pub fn measure(&self, reviews: &[Value], expected: &str, until: Until) -> Measured {
        let connections =
            (0..CONNECTIONS).map(|_| Connection::open(self.address, "localhost", self.ca).unwrap());
        let connections: Vec<_> = connections.collect();
        let requests: Vec<Request> =
            reviews.iter().map(|review| Request::new(self.path, review)).collect();
        let started = Instant::now();
        let client = |mut connection: Connection| {
            let (mut requests, mut latencies) = (requests.clone(), Vec::new());
            while match until {
                Until::Elapsed(time) => latencies.is_empty() || started.elapsed() < time,
                Until::Sent(count) => latencies.len() < count / CONNECTIONS,
            } {
                let request = requests[latencies.len() % reviews.len()].for_a_new_pod();
                let sent = Instant::now();
                connection.send(request).unwrap();
                let reply = connection.reply().unwrap();
                latencies.push(sent.elapsed().as_secs_f64() * 1000.0);
                let is_expected = reply.status == self.status && reply.body.contains(expected);
                assert!(is_expected, "{expected} is not in {}", reply.body);
            }
            latencies
        };
        self.under(|| {
            thread::scope(|scope| {
                let clients: Vec<_> =
                    connections.into_iter().map(|it| scope.spawn(|| client(it))).collect();
                clients.into_iter().flat_map(|it| it.join().unwrap()).collect()
            })
        })
    }

    /// Measures the server while `load` runs, which gives each review's latency in milliseconds.
    pub fn under(&self, load: impl FnOnce() -> Vec<f64>) -> Measured {
        let (cpu_before, sleeps_before) = (self.process.cpu_time(), self.sleeps());
        let latencies = load();
        let reviews = latencies.len() as f64;
        Measured {
            reviews: latencies.len(),
            per_cpu_second: reviews
                / self.process.cpu_time().saturating_sub(cpu_before).as_secs_f64(),
            sleeps: (self.sleeps() - sleeps_before) / reviews,
            p50_ms: percentile(latencies.iter().copied(), 50),
            p99_ms: percentile(latencies, 99),
        }
    }

    fn sleeps(&self) -> f64 {
        let threads = fs::read_dir(format!("/proc/{}/task", self.process.pid())).unwrap();
        let of_thread = |thread: DirEntry| {
            let status = fs::read_to_string(thread.path().join("status")).ok()?;
            let count =
                status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"))?;
            count.trim().parse::<f64>().ok()
        };
        threads.flatten().filter_map(of_thread).sum()
    }
}

#[derive(Clone)]
struct Request {
    bytes: Vec<u8>,
    /// Where each placeholder is.
    blanks: Vec<(usize, &'static str)>,
}

impl Request {
    fn new(path: &str, review: &Value) -> Self {
        let body = review.to_string();
        let headers = format!(
            "Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {}",
            body.len()
        );
        let text = format!("POST {path} HTTP/1.1\r\n{headers}\r\n\r\n{body}");
        let places =
            |blank: &'static str| text.match_indices(blank).map(move |(at, _)| (at, blank));
        let blanks = [POD, NAMESPACE, APPLICATION].into_iter().flat_map(places).collect();
        Self { blanks, bytes: text.into() }
    }

    fn for_a_new_pod(&mut self) -> &[u8] {
        let pod = NEXT_POD.fetch_add(1, Ordering::Relaxed);
        for &(at, blank) in &self.blanks {
            let number = match blank {
                NAMESPACE => pod % NAMESPACES,
                APPLICATION => pod / PODS_PER_APPLICATION,
                _ => pod,
            };
            write!(&mut self.bytes[at..], "{number:0width$}", width = blank.len()).unwrap();
        }
        &self.bytes
    }
}
