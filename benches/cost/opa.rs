//! sparkfit, OPA and the floor, in turn.

use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::process::Command;
use std::{array, env};

use tempfile::TempDir;

use crate::harness::{free_port, tools};
use crate::load::{Measured, ROUND, ROUNDS, Target, Traffic, WARM_UP};
use crate::support::net::Certificate;
use crate::support::{PATIENCE, Process, Webhook, eventually, repo_path};
use crate::{floor, median, mib};

pub fn run() {
    let dir = TempDir::new().unwrap();
    let certificate = Certificate::create_in(dir.path());
    println!(
        "| Pods | Server | Reviews per CPU-second | p50, ms | p99, ms | Peak memory, MiB |\n|---|---|--:|--:|--:|--:|"
    );
    let mut ratios = Vec::new();
    for traffic in [Traffic::admitted(), Traffic::repaired()] {
        let webhook = Webhook::start(&[]);
        let opa = listening(|address| {
            let mut opa = tools::kubernetes("opa", dir.path());
            opa.args(["run", "--server", "--skip-version-check", &format!("--addr={address}")]);
            opa.arg("--tls-cert-file")
                .arg(&certificate.cert_file)
                .arg("--tls-private-key-file")
                .arg(&certificate.key_file);
            opa.arg(repo_path("benches/opa.rego"));
            opa
        });
        let floor = listening(|address| {
            let mut floor = Command::new(env::current_exe().unwrap());
            floor.args([
                floor::COMMAND,
                &format!("--listen={address}"),
                "--admin-listen=127.0.0.1:0",
            ]);
            floor
                .arg("--tls-cert")
                .arg(&certificate.cert_file)
                .arg("--tls-key")
                .arg(&certificate.key_file);
            floor
        });
        let [opa, floor] = [&opa, &floor].map(|(process, address)| Target {
            process,
            address: *address,
            ca: &certificate.pem,
            path: "/",
        });
        // OPA's rule refuses where sparkfit repairs.
        let servers = [
            ("sparkfit", Target::of(&webhook), traffic.expected),
            ("OPA", opa, "allowed"),
            ("floor", floor, "allowed"),
        ];

        let measure = |until| {
            servers
                .each_ref()
                .map(|(_, target, expected)| target.measure(&traffic.reviews, expected, until))
        };
        measure(WARM_UP);
        let rounds: [_; ROUNDS] = array::from_fn(|_| measure(ROUND));
        let [ours, theirs, _] = array::from_fn(|index| {
            let (name, target, _) = &servers[index];
            let of = |figure: fn(&Measured) -> f64| {
                median(rounds.iter().map(|round| figure(&round[index])))
            };
            let (rate, p50, p99) =
                (of(|it| it.per_cpu_second), of(|it| it.p50_ms), of(|it| it.p99_ms));
            let memory = mib(target.process.peak_rss());
            println!(
                "| {} | {name} | {rate:.0} | {p50:.2} | {p99:.2} | {memory:.1} |",
                traffic.name
            );
            (rate, p99, memory)
        });
        ratios.push(format!(
            "{}: {:.1} times OPA's reviews per CPU-second, 1/{:.1} of its p99, 1/{:.1} of its memory",
            traffic.name,
            ours.0 / theirs.0,
            theirs.1 / ours.1,
            theirs.2 / ours.2
        ));
    }
    println!("\n{}", ratios.join("\n"));
}

fn listening(command: impl FnOnce(SocketAddr) -> Command) -> (Process, SocketAddr) {
    let address = (Ipv4Addr::LOCALHOST, free_port()).into();
    let mut process = Process::spawn(&mut command(address));
    eventually("a server to listen", PATIENCE, || {
        process.assert_running();
        TcpStream::connect(address).ok()
    });
    (process, address)
}
