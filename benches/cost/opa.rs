//! sparkfit and OPA in turn, under our client and under h2load.

use std::net::{Ipv4Addr, SocketAddr, TcpStream};

use tempfile::TempDir;

use crate::harness::{free_port, tools};
use crate::load::{CONNECTIONS, Measured, REFUSED, Target, Traffic};
use crate::support::net::Certificate;
use crate::support::{PATIENCE, Process, Webhook, eventually, repo_path};
use crate::{goal, h2load, median, mib, rounds};

const CLIENTS: [&str; 2] = ["ours", "h2load"];

pub fn run() {
    println!(
        "| Executors | Client | Reviews per CPU-second | OPA's | Times OPA's | p99, ms | OPA's | Peak memory, MiB | OPA's |\n|---|---|--:|--:|--:|--:|--:|--:|--:|"
    );
    compare(&Traffic::admitted(), r#""allowed":true"#, |lead| goal::at_least(lead, 10.0));
    // OPA's rule refuses where sparkfit repairs.
    compare(&Traffic::repaired(), REFUSED, |lead| format!("{lead:.1}"));
}

fn compare(traffic: &Traffic, opas_answer: &str, show_lead: fn(f64) -> String) {
    let Traffic { name, review, expected } = traffic;
    let (webhook, opa) = (Webhook::start(&[]), Opa::start());
    let servers = [(Target::of(&webhook), *expected), (opa.target(), opas_answer)];
    // By server, and then by client.
    let rounds = rounds(|| {
        servers.each_ref().map(|(target, expected)| {
            let ours = target.measure(review, expected);
            let h2load = h2load::measure(target, review, ours.reviews, CONNECTIONS);
            [ours, h2load]
        })
    });
    let [memory, opas_memory] = servers.each_ref().map(|(it, _)| mib(it.process.peak_rss()));
    for (client, client_name) in CLIENTS.into_iter().enumerate() {
        let medians = |figure: fn(&Measured) -> f64| {
            [0, 1].map(|server| median(rounds.iter().map(|round| figure(&round[server][client]))))
        };
        let ([rate, opas_rate], [p99, opas_p99]) =
            (medians(|it| it.per_cpu_second), medians(|it| it.p99_ms));
        let leads = rounds
            .iter()
            .map(|[ours, opa]| ours[client].per_cpu_second / opa[client].per_cpu_second);
        println!(
            "| {name} | {client_name} | {rate:.0} | {opas_rate:.0} | {} | {p99:.1} | {opas_p99:.1} | {memory:.0} | {opas_memory:.0} |",
            show_lead(median(leads)),
        );
    }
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
        Target { process, address: *address, ca: &certificate.pem, path: "/" }
    }
}
