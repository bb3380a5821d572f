//! The etcd and kube-apiserver processes.

use std::fs;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;

use super::{Api, tools};
use crate::support::net::Certificate;
use crate::support::{PATIENCE, Process, Signal, eventually};

/// The first address of the Services' range, at which pods look for the API server.
pub const API_SERVICE_ADDRESS: &str = "192.0.2.1";

pub struct ControlPlane {
    pub url: String,
    pub certificate: Certificate,
    pub admin_token: String,
    api_server_command: Command,
    api_server: Process,
    etcd_command: Command,
    etcd_port: u16,
    etcd: Process,
}

impl ControlPlane {
    /// Starts both, with their files in `dir`, and waits until the API server is ready.
    pub fn start(dir: &Path) -> Self {
        let (mut etcd_command, etcd_port) = etcd_command(dir);
        let etcd = start_etcd(&mut etcd_command, etcd_port);
        let certificate = Certificate::with_more_names(dir, &[API_SERVICE_ADDRESS]);
        let admin_token = format!("{:032x}", fastrand::u128(..));
        fs::write(dir.join("tokens.csv"), format!("{admin_token},admin,admin,system:masters\n"))
            .unwrap();

        let port = free_port();
        let mut command = tools::kubernetes("kube-apiserver", dir);
        command
            .current_dir(dir)
            // Start-up is mostly allocation, so collecting less often shortens it.
            .env("GOGC", "400")
            .arg(format!("--etcd-servers=http://127.0.0.1:{etcd_port}"))
            .arg(format!("--secure-port={port}"))
            .args([
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--service-cluster-ip-range=192.0.2.0/24",
                "--tls-cert-file=tls.crt",
                "--tls-private-key-file=tls.key",
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--service-account-issuer=https://localhost",
                "--service-account-key-file=tls.crt",
                "--service-account-signing-key-file=tls.key",
                "--enable-priority-and-fairness=false",
                // Streaming lists need a newer etcd.
                "--feature-gates=WatchList=false",
            ]);
        let mut control_plane = Self {
            url: format!("https://127.0.0.1:{port}"),
            certificate,
            admin_token,
            api_server: Process::spawn(&mut command),
            api_server_command: command,
            etcd_command,
            etcd_port,
            etcd,
        };
        control_plane.wait_until_ready();
        control_plane
    }

    pub fn restart_api_server(&mut self) {
        self.api_server.kill();
        self.api_server = Process::spawn(&mut self.api_server_command);
        self.wait_until_ready();
    }

    /// Stops both while `outage` runs.
    pub fn restart(&mut self, outage: impl FnOnce()) {
        self.api_server.kill();
        self.etcd.signal(Signal::TERM);
        self.etcd.wait(PATIENCE);
        outage();
        self.etcd = start_etcd(&mut self.etcd_command, self.etcd_port);
        self.restart_api_server();
    }

    pub fn freeze_api_server(&mut self) {
        self.api_server.signal(Signal::STOP);
    }

    pub fn admin_api(&self) -> Api {
        Api::new(&self.url, &self.certificate.pem, &self.admin_token)
    }

    fn wait_until_ready(&mut self) {
        let api = self.admin_api();
        eventually("the API server to be ready", PATIENCE, || {
            self.api_server.assert_running();
            api.is_ready().then_some(())
        });
    }
}

fn etcd_command(dir: &Path) -> (Command, u16) {
    let port = free_port();
    let url = format!("http://127.0.0.1:{port}");
    let mut etcd = tools::kubernetes("etcd", dir);
    etcd.current_dir(dir).args([
        &format!("--listen-client-urls={url}"),
        &format!("--advertise-client-urls={url}"),
        "--listen-peer-urls=http://127.0.0.1:0",
        "--data-dir=etcd",
        "--unsafe-no-fsync",
        // A lone member still waits for an election before it serves.
        "--heartbeat-interval=10",
        "--election-timeout=100",
    ]);
    (etcd, port)
}

fn start_etcd(command: &mut Command, port: u16) -> Process {
    let mut etcd = Process::spawn(command);
    // An API server that finds no etcd backs off for a second or more.
    eventually("etcd to listen", PATIENCE, || {
        etcd.assert_running();
        TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok()
    });
    etcd
}

/// A port below the kernel's ephemeral range, so that no outgoing connection takes it before its
/// server starts or while it restarts.
pub fn free_port() -> u16 {
    eventually("a free port", PATIENCE, || {
        let port = fastrand::u16(10_000..32_000);
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok().map(|_| port)
    })
}
