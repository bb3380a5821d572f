//! Sixteen clients on kept-alive TLS connections, each waiting for one answer at a time.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::percentile;
use crate::support::wire::Connection;
use crate::support::{Process, Webhook, recordings};

const CONNECTIONS: usize = 16;
/// Many short ones, in turn, so that a slow spell of the machine falls on every server alike.
pub const ROUNDS: usize = 9;
pub const ROUND: Until = Until::Elapsed(Duration::from_secs(2));
pub const WARM_UP: Until = Until::Elapsed(Duration::from_secs(1));
pub const NAMESPACES: u64 = 5000;

const SERIAL: &str = "##########";
const NAMESPACE: &str = "@@@@";
static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy)]
pub enum Until {
    Elapsed(Duration),
    Sent(usize),
}

pub struct Traffic {
    pub name: &'static str,
    pub reviews: Vec<Value>,
    /// What each of sparkfit's answers must contain.
    pub expected: &'static str,
}

impl Traffic {
    pub fn admitted() -> Self {
        Self {
            name: "admitted",
            reviews: recorded(Value::is_string),
            expected: r#""allowed":true"#,
        }
    }

    pub fn repaired() -> Self {
        Self { name: "repaired", reviews: recorded(Value::is_object), expected: r#""patch":"# }
    }
}

fn recorded(expectation: fn(&Value) -> bool) -> Vec<Value> {
    let jobs = recordings::jobs().into_iter().filter(|job| expectation(&job.expect.executor));
    jobs.map(|job| job.review("executor-pod").unwrap()).collect()
}

pub struct Target<'a> {
    pub process: &'a Process,
    pub address: SocketAddr,
    pub ca: &'a str,
    pub path: &'a str,
}

pub struct Measured {
    pub per_cpu_second: f64,
    pub p50_ms: f64,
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

    pub fn measure(&self, reviews: &[Value], expected: &str, until: Until) -> Measured {
        let connections =
            (0..CONNECTIONS).map(|_| Connection::open(self.address, "localhost", self.ca).unwrap());
        let connections: Vec<_> = connections.collect();
        let requests: Vec<Request> =
            reviews.iter().map(|review| Request::new(self.path, review)).collect();
        let (started, cpu_before) = (Instant::now(), self.process.cpu_time());
        let client = |mut connection: Connection| {
            let (mut requests, mut latencies) = (requests.clone(), Vec::new());
            while match until {
                Until::Elapsed(time) => started.elapsed() < time,
                Until::Sent(count) => latencies.len() < count / CONNECTIONS,
            } {
                let request = requests[latencies.len() % reviews.len()].for_a_new_pod();
                let sent = Instant::now();
                connection.send(request).unwrap();
                let reply = connection.reply().unwrap();
                latencies.push(sent.elapsed().as_secs_f64() * 1000.0);
                assert!(reply.status == 200 && reply.body.contains(expected), "{}", reply.body);
            }
            latencies
        };
        let latencies: Vec<f64> = thread::scope(|scope| {
            let clients: Vec<_> =
                connections.into_iter().map(|it| scope.spawn(|| client(it))).collect();
            clients.into_iter().flat_map(|it| it.join().unwrap()).collect()
        });
        Measured {
            per_cpu_second: latencies.len() as f64
                / self.process.cpu_time().saturating_sub(cpu_before).as_secs_f64(),
            p50_ms: percentile(latencies.iter().copied(), 50),
            p99_ms: percentile(latencies, 99),
        }
    }
}

#[derive(Clone)]
struct Request {
    bytes: Vec<u8>,
    serial_at: usize,
    namespace_at: usize,
}

impl Request {
    fn new(path: &str, review: &Value) -> Self {
        let mut review = review.clone();
        review["request"]["object"]["metadata"]["name"] = format!("executor-{SERIAL}").into();
        review["request"]["namespace"] = format!("team-{NAMESPACE}").into();
        let body = review.to_string();
        let headers = format!(
            "Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {}",
            body.len()
        );
        let text = format!("POST {path} HTTP/1.1\r\n{headers}\r\n\r\n{body}");
        Self {
            serial_at: text.find(SERIAL).unwrap(),
            namespace_at: text.find(NAMESPACE).unwrap(),
            bytes: text.into(),
        }
    }

    /// A pod that was seen before would not be logged again, and so would be cheaper.
    fn for_a_new_pod(&mut self) -> &[u8] {
        let serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
        for (at, digits) in [
            (self.serial_at, format!("{serial:010}")),
            (self.namespace_at, format!("{:04}", serial % NAMESPACES)),
        ] {
            self.bytes[at..at + digits.len()].copy_from_slice(digits.as_bytes());
        }
        &self.bytes
    }
}
