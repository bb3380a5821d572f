//! Linux with cgroup v2, containerd and the kubelet, under QEMU's software emulation.
//!
//! The guest can reach nothing but the loopback ports that are forwarded here, and its disk's changes
//! are thrown away. The API server cannot reach it, so `kubectl logs` and `exec` do not work: use `sh`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::Command;

use jiff::Timestamp;

use super::LONG_PATIENCE;
use crate::harness::{API_SERVICE_ADDRESS, Cluster, free_port, tools};
use crate::support::{PATIENCE, Process, eventually};

/// This and the shell's port are also in `guest/etc/systemd/system/shell.service`.
const ADDRESS: &str = "192.0.2.15";
const SHELL_PORT: u16 = 2222;
const RELAY_PORT: u16 = 9443;
/// Measuring containers takes much of the emulated CPUs.
const SELDOM: &str = "1m";
/// Protections that cost much under emulation, in a guest that runs only these tests.
const QUICK_KERNEL: &str = "mitigations=off tsc=reliable init_on_alloc=0 audit=0 lsm=capability";

pub struct Guest {
    /// Ports of the guest's loopback that lead to the same ports of the host's, a pair for each
    /// Spark driver that runs at one time.
    pub driver_ports: [[u16; 2]; 3],
    /// Where the host reaches whatever `relay_to` names.
    pub relay: SocketAddr,
    shell: SocketAddr,
    qemu: Process,
}

impl Guest {
    /// Boots it, and starts its kubelet as a node of the cluster.
    pub fn boot(cluster: &Cluster) -> Self {
        let [shell, relay] = [(); 2].map(|()| SocketAddr::from((Ipv4Addr::LOCALHOST, free_port())));
        let driver_ports = [(); 3].map(|()| [free_port(), free_port()]);
        let host_ports = driver_ports.concat();
        let api_port = cluster.api.url.rsplit_once(':').unwrap().1.parse().unwrap();
        let inward = [(shell, SHELL_PORT), (relay, RELAY_PORT)];
        let outward: Vec<_> =
            host_ports.iter().map(|&port| (port, port)).chain([(443, api_port)]).collect();
        let qemu = Process::spawn(&mut qemu(cluster, &inward, &outward));

        let mut guest = Self { driver_ports, relay, shell, qemu };
        eventually("the guest to boot", LONG_PATIENCE, || {
            guest.qemu.assert_running();
            guest.qemu.stdout().contains("the guest is up").then_some(())
        });
        guest.sh(&format!("date --set=@{:.3}", seconds_now()));
        // The first CPU limit makes the kernel patch its own scheduler, which has crashed a busy emulated guest.
        guest.sh("systemd-run --property=CPUQuota=1% sleep infinity");
        guest.sh("for image in /images/*; do ctr --namespace k8s.io images import $image; done");
        guest.sh("mkdir --mode=777 /run/puppets");
        for port in host_ports {
            let from = format!("TCP-LISTEN:{port},bind=127.0.0.1,fork,nodelay");
            guest.sh(&format!(
                "systemd-run socat -t0 {from} TCP:{API_SERVICE_ADDRESS}:{port},nodelay"
            ));
        }

        let kubeconfig = fs::read_to_string(&cluster.kubeconfig).unwrap();
        let kubeconfig =
            kubeconfig.replace(&cluster.api.url, &format!("https://{API_SERVICE_ADDRESS}"));
        guest.feed("cat >/etc/kubeconfig", kubeconfig.as_bytes());
        guest.start_kubelet(SELDOM);
        guest
    }

    /// Has the kubelet measure its containers every few seconds during `work`.
    pub fn measuring_often(&self, work: impl FnOnce()) {
        self.start_kubelet("2s");
        let outcome = catch_unwind(AssertUnwindSafe(work));
        self.start_kubelet(SELDOM);
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
    }

    /// It replaces any that runs, and measures its containers at this interval.
    fn start_kubelet(&self, interval: &str) {
        self.sh(&format!(
            "systemctl set-environment HOUSEKEEPING={interval}; systemctl restart kubelet"
        ));
    }

    /// Runs one line of bash as the guest's root, which must succeed, and gives its output.
    #[track_caller]
    pub fn sh(&self, command: &str) -> String {
        self.feed(command, &[])
    }

    /// The same, with input.
    #[track_caller]
    pub fn feed(&self, command: &str, input: &[u8]) -> String {
        let connection = self.send(command, input);
        connection.set_read_timeout(Some(LONG_PATIENCE)).unwrap();
        let answer = std::io::read_to_string(connection).unwrap();
        let (output, code) = answer.rsplit_once('\n').unwrap_or((&answer, "none"));
        assert_eq!(code, "0", "the exit code of `{command}`: {output}");
        output.trim().to_owned()
    }

    /// The lines that a command prints, as they come.
    pub fn lines(&self, command: &str) -> impl Iterator<Item = String> + use<> {
        BufReader::new(self.send(command, &[])).lines().map_while(Result::ok)
    }

    /// Leads `relay` to an address in the guest, such as a pod's, and away from any earlier one.
    pub fn relay_to(&self, address: &str) {
        let from = format!("TCP-LISTEN:{RELAY_PORT},fork,reuseaddr,nodelay");
        self.sh("systemctl stop relay || true");
        self.sh(&format!(
            "systemd-run --collect --unit=relay socat -t0 {from} TCP:{address},nodelay"
        ));
        eventually("the relay to listen", PATIENCE, || {
            (!self.sh(&format!("ss -Hltn sport {RELAY_PORT}")).is_empty()).then_some(())
        });
    }

    fn send(&self, command: &str, input: &[u8]) -> TcpStream {
        let mut connection = TcpStream::connect(self.shell).unwrap();
        connection.write_all(format!("{} {command}\n", input.len()).as_bytes()).unwrap();
        connection.write_all(input).unwrap();
        connection
    }
}

/// `inward` leads from the host's addresses to the guest's ports. `outward` leads from ports of the
/// API server's Service address, as the guest sees it, to ports of the host's loopback.
fn qemu(cluster: &Cluster, inward: &[(SocketAddr, u16)], outward: &[(u16, u16)]) -> Command {
    let debian = tools::installed("debian");
    let file = |path: &str| debian.join(path).display().to_string();
    let disk = tools::installed("guest").join("disk");

    let mut network = vec!["user,id=net,restrict=on,ipv6=off,net=192.0.2.0/24".to_owned()];
    network.extend(inward.iter().map(|(from, to)| format!("hostfwd=tcp:{from}-{ADDRESS}:{to}")));
    network.extend(outward.iter().map(|(from, to)| {
        // In QEMU's options, a comma is escaped by another.
        let pipe = format!("{} -t0 - TCP:127.0.0.1:{to},,nodelay", file("bin/socat"));
        format!("guestfwd=tcp:{API_SERVICE_ADDRESS}:{from}-cmd:{pipe}")
    }));

    let mut command = tools::isolated(file("bin/qemu-system-x86_64"), cluster.dir());
    command
        .args(["-accel", "tcg,thread=multi", "-cpu", "Nehalem", "-smp", "2", "-m", "7G"])
        .args([
            "-no-user-config",
            "-nodefaults",
            "-no-reboot",
            "-display",
            "none",
            "-serial",
            "stdio",
        ])
        .args(["-L", &file("root/usr/share/seabios"), "-L", &file("root/usr/share/qemu")])
        .args(["-kernel", &file("root/vmlinuz"), "-initrd", &file("root/initrd.img"), "-append"])
        .arg(format!("root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 {QUICK_KERNEL}"))
        .args(["-drive", &format!("file={},format=raw,if=virtio,snapshot=on", disk.display())])
        .args(["-device", "virtio-rng-pci", "-device", "virtio-net-pci,netdev=net,romfile="])
        .args(["-netdev", &network.join(",")]);
    command
}

fn seconds_now() -> f64 {
    Timestamp::now().as_duration().as_secs_f64()
}
