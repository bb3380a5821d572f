//! sparkfit, OPA and the floor, in turn, each under two clients.

use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::{array, slice};

use tempfile::TempDir;

use crate::harness::{free_port, tools};
use crate::load::{CONNECTIONS, Measured, REFUSED, ROUND, Target, Traffic, Until};
use crate::support::net::Certificate;
use crate::support::{PATIENCE, Process, Webhook, eventually, repo_path};
use crate::{goal, h2load, median, mib, rounds};

const CLIENTS: [&str; 2] = ["ours", "h2load"];
const SERVERS: [&str; 3] = ["sparkfit", "OPA", "floor"];

/// One round's figures, by client and server.
type Round = [[Measured; SERVERS.len()]; CLIENTS.len()];

pub fn run() {
    println!(
        "| Executors | Client | Server | Reviews per CPU-second | Sleeps per review | p50, ms | p99, ms | Peak memory, MiB |\n|---|---|---|--:|--:|--:|--:|--:|"
    );
    // OPA's rule refuses where sparkfit repairs.
    let admitted = compare(&Traffic::admitted(), r#""allowed":true"#);
    let repaired = compare(&Traffic::repaired(), REFUSED);

    println!(
        "\n| Executors | Client | Times OPA's reviews per CPU-second | OPA's p99 over ours | OPA's memory over ours |\n|---|---|--:|--:|--:|"
    );
    for (client, Lead { rate, p99, memory }) in CLIENTS.into_iter().zip(admitted) {
        let cells = [(rate, 18.0), (p99, 10.0), (memory, 3.0)];
        let cells = cells.map(|(figure, target)| goal::at_least(figure, target));
        println!("| admitted | {client} | {} |", cells.join(" | "));
    }
    for (client, Lead { rate, p99, memory }) in CLIENTS.into_iter().zip(repaired) {
        let rate = goal::at_least(rate, 14.0);
        println!("| repaired | {client} | {rate} | {p99:.1} | {memory:.1} |");
    }
    by_clients(&Traffic::admitted());
}

/// Reviews that arrive together cost less each.
fn by_clients(Traffic { review, .. }: &Traffic) {
    let (webhook, opa) = (Webhook::start(&[]), Opa::start());
    let (ours, theirs) = (Target::of(&webhook), opa.target());
    println!(
        "\n| h2load's clients | An admitted executor, µs | OPA, µs | Times OPA's reviews per CPU-second |\n|--:|--:|--:|--:|"
    );
    for clients in [1, 4, 64] {
        let cost = |target, count| h2load::measure(target, review, count, clients).cpu_micros();
        let rounds = rounds(|| [cost(&ours, 20_000), cost(&theirs, 2000)]);
        let [ours, theirs] = [0, 1].map(|server| median(rounds.map(|round| round[server])));
        let lead = median(rounds.map(|[ours, theirs]| theirs / ours));
        println!("| {clients} | {ours:.0} | {theirs:.0} | {lead:.1} |");
    }
}

/// How many times better than OPA.
struct Lead {
    rate: f64,
    p99: f64,
    memory: f64,
}

/// Prints each server's rows, and gives sparkfit's lead under each client.
fn compare(traffic: &Traffic, opas_answer: &str) -> [Lead; CLIENTS.len()] {
    let (webhook, idle, opa) = (Webhook::start(&[]), Webhook::start(&[]), Opa::start());
    // At any other path, the body is received and never looked at.
    let floor = Target { path: "/", status: 404, ..Target::of(&idle) };
    let servers =
        [(Target::of(&webhook), traffic.expected), (opa.target(), opas_answer), (floor, "/mutate")];

    let reviews = slice::from_ref(&traffic.review);
    let rounds = rounds(|| -> Round {
        let ours = servers
            .each_ref()
            .map(|(it, expected)| it.measure(reviews, expected, Until::Elapsed(ROUND)));
        let h2loads = array::from_fn(|server| {
            h2load::measure(&servers[server].0, &traffic.review, ours[server].reviews, CONNECTIONS)
        });
        [ours, h2loads]
    });
    let memory = servers.each_ref().map(|(target, _)| mib(target.process.peak_rss()));
    [0, 1].map(|client| {
        let over_rounds = |figure: &dyn Fn(&[Measured; 3]) -> f64| {
            median(rounds.iter().map(|round| figure(&round[client])))
        };
        for (server, name) in SERVERS.into_iter().enumerate() {
            println!(
                "| {} | {} | {name} | {:.0} | {:.2} | {:.2} | {:.2} | {:.1} |",
                traffic.name,
                CLIENTS[client],
                over_rounds(&|it| it[server].per_cpu_second),
                over_rounds(&|it| it[server].sleeps),
                over_rounds(&|it| it[server].p50_ms),
                over_rounds(&|it| it[server].p99_ms),
                memory[server],
            );
        }
        Lead {
            rate: over_rounds(&|[ours, opa, _]| ours.per_cpu_second / opa.per_cpu_second),
            p99: over_rounds(&|[ours, opa, _]| opa.p99_ms / ours.p99_ms),
            memory: memory[1] / memory[0],
        }
    })
}

struct Opa {
    process: Process,
    address: SocketAddr,
    certificate: Certificate,
    _home: TempDir,
}

impl Opa {
    fn start() -> Self {
        let home = TempDir::new().unwrap();
        let certificate = Certificate::create_in(home.path());
        let address = (Ipv4Addr::LOCALHOST, free_port()).into();
        let mut opa = tools::kubernetes("opa", home.path());
        opa.args(["run", "--server", "--skip-version-check", &format!("--addr={address}")]);
        // By default it logs every request, and sparkfit logs none that it admits.
        opa.arg("--log-level=error");
        opa.arg("--tls-cert-file").arg(&certificate.cert_file);
        opa.arg("--tls-private-key-file").arg(&certificate.key_file);
        opa.arg(repo_path("benches/opa.rego"));
        let mut process = Process::spawn(&mut opa);
        eventually("OPA to listen", PATIENCE, || {
            process.assert_running();
            TcpStream::connect(address).ok()
        });
        Self { process, address, certificate, _home: home }
    }

    fn target(&self) -> Target<'_> {
        let Self { process, address, certificate, .. } = self;
        Target { process, address: *address, ca: &certificate.pem, path: "/", status: 200 }
    }
}
