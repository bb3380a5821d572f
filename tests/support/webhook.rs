//! The built binary, serving on loopback.

use std::net::SocketAddr;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};
use ureq::Agent;

use super::net::{Certificate, client_trusting};
use super::objects::{creation, merged};
use super::{PATIENCE, Process, eventually, sparkfit};

/// A running `sparkfit serve`, killed when dropped.
pub struct Webhook {
    pub process: Process,
    pub address: SocketAddr,
    pub admin_address: SocketAddr,
    pub certificate: Certificate,
    client: Agent,
    _dir: TempDir,
}

impl Webhook {
    /// Starts the webhook on free ports and waits until it is ready.
    pub fn start(extra_args: &[&str]) -> Self {
        Self::start_with(Process::spawn, extra_args)
    }

    /// The same, but nobody reads its log once it listens.
    pub fn start_unread(extra_args: &[&str]) -> Self {
        Self::start_with(|command| Process::spawn_unread(command, r#""listening""#), extra_args)
    }

    fn start_with(spawn: fn(&mut Command) -> Process, extra_args: &[&str]) -> Self {
        let dir = TempDir::new().unwrap();
        let certificate = Certificate::create_in(dir.path());
        let mut process = spawn(
            sparkfit()
                .args(["serve", "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"])
                .arg("--tls-cert")
                .arg(&certificate.cert_file)
                .arg("--tls-key")
                .arg(&certificate.key_file)
                .args(extra_args),
        );
        let [address, admin_address] = listening(&mut process);
        let mut webhook = Self {
            process,
            address,
            admin_address,
            client: client_trusting(&certificate.pem),
            certificate,
            _dir: dir,
        };
        eventually("the webhook to be ready", PATIENCE, || {
            webhook.process.assert_running();
            (webhook.admin("/readyz").0 == 200).then_some(())
        });
        webhook
    }

    /// Starts the webhook with a `--policy` file that holds these policies.
    pub fn with_policies(policies: &[Value], extra_args: &[&str]) -> Self {
        let file = NamedTempFile::new().unwrap();
        serde_json::to_writer(&file, policies).unwrap();
        Self::start(&[&["--policy", file.path().to_str().unwrap()], extra_args].concat())
    }

    pub fn url(&self, path: &str) -> String {
        format!("https://{}{path}", self.address)
    }

    /// Posts bytes as JSON, and returns the status and the body.
    #[track_caller]
    pub fn post(&self, path: &str, body: &[u8]) -> (u16, String) {
        let request = self.client.post(self.url(path)).content_type("application/json");
        status_and_body(request.send(body).unwrap())
    }

    /// Posts an AdmissionReview and returns its `response`, which must be one that the API server accepts.
    #[track_caller]
    pub fn review(&self, path: &str, review: &Value) -> Value {
        let (status, body) = self.post(path, review.to_string().as_bytes());
        assert_eq!(status, 200, "{body}");
        let mut reply: Value = serde_json::from_str(&body).unwrap();
        assert_eq!(reply["apiVersion"], "admission.k8s.io/v1");
        assert_eq!(reply["kind"], "AdmissionReview");
        assert_eq!(reply["response"]["uid"], review["request"]["uid"]);
        reply["response"].take()
    }

    /// Gets a path on the admin port, and returns the status and the body.
    #[track_caller]
    pub fn admin(&self, path: &str) -> (u16, String) {
        let url = format!("http://{}{path}", self.admin_address);
        status_and_body(self.client.get(url).call().unwrap())
    }

    #[track_caller]
    pub fn metrics(&self) -> String {
        let (status, body) = self.admin("/metrics");
        assert_eq!(status, 200, "{body}");
        body
    }

    /// The log so far, one object a line. `process.stderr()` gives it as text.
    pub fn logs(&self) -> Vec<Value> {
        log_lines(&self.process)
    }

    /// The logged findings of all the reviews so far. The log lags behind the answers, so this sends
    /// one more review and waits for its line.
    pub fn findings(&self) -> Vec<Value> {
        let uid = format!("marker-{}", fastrand::u64(..));
        let odd = json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": 7}});
        let marker = json!({"request": {"uid": uid, "dryRun": true, "namespace": "marker"}});
        self.review("/mutate", &merged(creation(&odd), &marker));
        let mut lines = eventually("the log to catch up", PATIENCE, || {
            Some(self.logs()).filter(|lines| lines.iter().any(|line| line["span"]["uid"] == uid))
        });
        lines.retain(|line| line["message"] == "finding" && line["namespace"] != "marker");
        lines
    }
}

/// Waits until a `sparkfit serve` listens, and gives its HTTPS and its admin address.
pub fn listening(process: &mut Process) -> [SocketAddr; 2] {
    let line = eventually("the webhook to listen", PATIENCE, || {
        process.assert_running();
        log_lines(process).into_iter().find(|line| line["message"] == "listening")
    });
    ["listen", "admin_listen"].map(|field| line[field].as_str().unwrap().parse().unwrap())
}

fn log_lines(process: &Process) -> Vec<Value> {
    let log = process.stderr();
    let finished_lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    finished_lines
        .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
        .collect()
}

fn status_and_body(response: ureq::http::Response<ureq::Body>) -> (u16, String) {
    (response.status().as_u16(), response.into_body().read_to_string().unwrap())
}
