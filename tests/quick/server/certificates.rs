//! Certificates in files.

use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::Duration;

use rcgen::{CertificateParams, KeyPair, date_time_ymd};
use tempfile::TempDir;

use crate::support::net::{Certificate, metric_sum};
use crate::support::wire::Connection;
use crate::support::{PATIENCE, Process, Webhook, eventually, listening, sparkfit};

const PROMISED_RELOAD: Duration = Duration::from_secs(10);

fn serve(directory: &Path, args: &str) -> Process {
    Process::spawn(
        sparkfit()
            .current_dir(directory)
            .args(["serve", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0"])
            .args(args.split_whitespace()),
    )
}

fn address(process: &mut Process) -> SocketAddr {
    let [address, _admin] = listening(process);
    address
}

fn presents(address: SocketAddr, pem: &str) -> Option<()> {
    Connection::open(address, "localhost", pem).map(drop).ok()
}

#[test]
fn with_no_flags_it_makes_a_certificate_for_localhost_and_reuses_it() {
    let directory = TempDir::new().unwrap();
    let certs = directory.path().join("certs");
    let mut together = [(); 2].map(|()| serve(directory.path(), ""));
    let [first, second] = together.each_mut().map(address);
    let ca = fs::read_to_string(certs.join("ca.crt")).unwrap();
    let mut later = serve(directory.path(), "");
    for address in [first, second, address(&mut later)] {
        for name in ["localhost", "127.0.0.1"] {
            Connection::open(address, name, &ca).unwrap();
        }
    }
    let key = fs::metadata(certs.join("tls.key")).unwrap();
    assert_eq!(key.permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_mounted_secret_is_reloaded_after_its_symlink_swap() {
    let directory = TempDir::new().unwrap();
    let path = |name| directory.path().join(name);
    let [old, new] = ["old", "new"].map(|name| {
        fs::create_dir(path(name)).unwrap();
        Certificate::create_in(&path(name))
    });
    symlink("old", path("data")).unwrap();
    let flags = "--tls-cert data/tls.crt --tls-key data/tls.key";
    let mut process = serve(directory.path(), flags);
    let address = address(&mut process);
    presents(address, &old.pem).unwrap();

    symlink("new", path("next")).unwrap();
    fs::rename(path("next"), path("data")).unwrap();
    eventually("the new certificate", PROMISED_RELOAD, || presents(address, &new.pem));
}

#[test]
fn a_half_written_or_mismatched_pair_keeps_the_last_good_one() {
    let webhook = Webhook::start(&[]);
    let directory = TempDir::new().unwrap();
    let (old, new) = (&webhook.certificate, Certificate::create_in(directory.path()));
    for (text, complaint) in [
        (&new.pem[..200], "not complete PEM"),
        (&new.pem, "the key does not go with the certificate"),
    ] {
        fs::write(&old.cert_file, text).unwrap();
        eventually(complaint, PATIENCE, || {
            webhook.process.stderr().contains(complaint).then_some(())
        });
        presents(webhook.address, &old.pem).unwrap();
        assert_eq!(webhook.admin("/readyz").0, 200);
    }
    assert!(metric_sum(&webhook.metrics(), "sparkfit_certificate_failures_total", &[]) >= 2.0);

    fs::copy(&new.key_file, &old.key_file).unwrap();
    eventually("the new certificate", PROMISED_RELOAD, || presents(webhook.address, &new.pem));
}

#[test]
fn a_certificate_that_expires_in_use_shows_in_the_metric_and_in_readiness() {
    let webhook = Webhook::start(&[]);
    let files = &webhook.certificate;
    let key = KeyPair::from_pem(&fs::read_to_string(&files.key_file).unwrap()).unwrap();
    let mut params = CertificateParams::default();
    params.not_after = time::OffsetDateTime::now_utc() + Duration::from_secs(8);
    fs::write(&files.cert_file, params.self_signed(&key).unwrap().pem()).unwrap();
    eventually("readiness to fail", PATIENCE, || {
        (webhook.admin("/readyz") == (503, "no valid certificate\n".into())).then_some(())
    });
    let expires = params.not_after.unix_timestamp();
    let sample = format!("\nsparkfit_certificate_expiry_timestamp_seconds {expires}\n");
    assert!(webhook.metrics().contains(&sample));
}

#[test]
fn unusable_flags_or_files_stop_it_before_it_listens() {
    let directory = TempDir::new().unwrap();
    Certificate::create_in(directory.path());
    let key = KeyPair::generate().unwrap();
    let mut params = CertificateParams::default();
    params.not_after = date_time_ymd(2020, 1, 1);
    let expired = params.self_signed(&key).unwrap().pem();
    fs::write(directory.path().join("old.crt"), expired).unwrap();
    fs::write(directory.path().join("old.key"), key.serialize_pem()).unwrap();

    for (args, complaint) in [
        ("--tls-cert tls.crt", "--tls-key"),
        ("--tls-cert no --tls-key tls.key", "--tls-cert no: No such"),
        ("--tls-cert tls.key --tls-key tls.key", "no PEM certificate"),
        ("--tls-cert tls.crt --tls-key tls.crt", "no PEM private key"),
        ("--tls-cert tls.crt --tls-key old.key", "does not go with"),
        ("--tls-cert old.crt --tls-key old.key", "expired at 2020"),
        ("--tls-secret a --tls-name a", "NAMESPACE/NAME"),
        ("--tls-secret a/b --tls-name a", "needs --kubeconfig"),
        ("--tls-secret a/b --tls-name a --tls-lifetime 1s", "10s"),
    ] {
        let output = serve(directory.path(), args).wait(PATIENCE);
        assert!(!output.status.success(), "{args}");
        assert!(output.stderr.contains(complaint), "{args}: {output:?}");
        assert!(!output.stderr.contains("listening"), "{args}");
    }
}
