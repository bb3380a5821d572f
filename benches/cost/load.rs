//! Sixteen clients on kept-alive TLS connections, each waiting for one answer at a time.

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
pub const ROUNDS: usize = 5;
const ROUND: Duration = Duration::from_secs(1);
const NAMESPACES: u64 = 5000;

/// Wherever a review holds one of these, each request gets a number of that width in its place.
pub const POD: &str = "##########";
pub const NAMESPACE: &str = "@@@@";
static NEXT_POD: AtomicU64 = AtomicU64::new(0);

/// What an answer contains. An admitted one ends there, with no warning and no patch.
pub const ADMITTED: &str = r#""allowed":true}"#;
pub const REPAIRED: &str = r#""patch":"#;
pub const REFUSED: &str = r#""allowed":false"#;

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
fn ever_new(review: Value) -> Value {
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
}

pub struct Measured {
    pub reviews: usize,
    pub per_cpu_second: f64,
    pub p99_ms: f64,
}

impl<'a> Target<'a> {
    pub fn of(webhook: &'a Webhook) -> Self {
        Self {
            process: &webhook.process,
            address: webhook.address,
            ca: &webhook.certificate.pem,
            path: "/mutate",
        }
    }

    pub fn measure(&self, review: &Value, expected: &str) -> Measured {
        let connections =
            (0..CONNECTIONS).map(|_| Connection::open(self.address, "localhost", self.ca).unwrap());
        let connections: Vec<_> = connections.collect();
        let request = Request::new(self.path, review);
        let started = Instant::now();
        let client = |mut connection: Connection| {
            let (mut request, mut latencies) = (request.clone(), Vec::new());
            while latencies.is_empty() || started.elapsed() < ROUND {
                let request = request.for_a_new_pod();
                let sent = Instant::now();
                connection.send(request).unwrap();
                let reply = connection.reply().unwrap();
                latencies.push(sent.elapsed().as_secs_f64() * 1000.0);
                let is_expected = reply.status == 200 && reply.body.contains(expected);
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
        let cpu_before = self.process.cpu_time();
        let latencies = load();
        let reviews = latencies.len() as f64;
        Measured {
            reviews: latencies.len(),
            per_cpu_second: reviews
                / self.process.cpu_time().saturating_sub(cpu_before).as_secs_f64(),
            p99_ms: percentile(latencies, 99),
        }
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
        let blanks = [POD, NAMESPACE].into_iter().flat_map(places).collect();
        Self { blanks, bytes: text.into() }
    }

    fn for_a_new_pod(&mut self) -> &[u8] {
        let pod = NEXT_POD.fetch_add(1, Ordering::Relaxed);
        for &(at, blank) in &self.blanks {
            let number = if blank == NAMESPACE { pod % NAMESPACES } else { pod };
            write!(&mut self.bytes[at..], "{number:0width$}", width = blank.len()).unwrap();
        }
        &self.bytes
    }
}
