//! The certificate sources, as the chart sets them up.

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use serde_json::json;

use crate::harness::release::{CONFIGURATIONS, DNS_NAME, Release, Replica, SECRET};
use crate::support::wire::Connection;
use crate::support::{PATIENCE, eventually};

const PROMISED_RELOAD: Duration = Duration::from_secs(10);

/// The Secret's bundle, if every hook has it and it vouches for every replica.
pub fn agreed_bundle(release: &Release, replicas: &[Replica]) -> Option<String> {
    let bundle = release.secret("ca.crt");
    let published = release.bundles().iter().all(|each| *each == bundle);
    let vouches = |replica: &Replica| Connection::open(replica.address, DNS_NAME, &bundle).is_ok();
    (published && replicas.iter().all(vouches)).then_some(bundle)
}

fn count(replicas: &[Replica], text: &str) -> usize {
    let logs = replicas.iter().map(|replica| replica.process.stderr());
    logs.map(|log| log.matches(text).count()).sum()
}

#[test]
fn replicas_that_start_at_once_agree_on_one_ca() {
    let release = Release::install(&[]);
    for _ in 0..3 {
        let replicas = release.start::<4>();
        let bundle = agreed_bundle(&release, &replicas).unwrap();
        assert_eq!(bundle.matches("BEGIN CERTIFICATE").count(), 1);
        assert_eq!(count(&replicas, r#""new_ca":true"#), 1);
        assert_eq!(count(&replicas, "cannot refresh"), 0);
        // From here on they also race to create the Secret.
        drop(replicas);
        release.cluster.api.delete(SECRET).unwrap();
    }
}

#[test]
fn renewing_the_certificate_and_the_ca_loses_no_review() {
    let lifetimes = "--set=certificate.lifetime=20s,certificate.caLifetime=30s";
    let release = Release::install(&["--set=failClosed=true", lifetimes]);
    let replicas = release.start::<2>();
    let first_ca = release.secret("ca.crt");
    let (mut certificates, mut bundles) = (HashSet::new(), HashSet::new());
    release.loses_no_review_during(|| {
        eventually("the first CA to be retired", PATIENCE, || {
            certificates.insert(release.secret("tls.crt"));
            let bundle = release.bundles().pop().unwrap();
            // The API server's kept-alive connections would hide a bad certificate.
            for replica in &replicas {
                Connection::open(replica.address, DNS_NAME, &bundle).unwrap();
            }
            bundles.insert(bundle.clone());
            (!bundle.contains(&first_ca)).then_some(())
        });
    });
    assert!(certificates.len() >= 3, "first, renewed, from the new CA");
    assert_eq!(bundles.len(), 3, "old, both, new");
}

#[test]
fn an_upgrade_keeps_the_ca_and_a_wiped_bundle_or_secret_is_restored() {
    let release = Release::install(&["--set=failClosed=true"]);
    let api = &release.cluster.api;
    let replicas = release.start::<2>();
    let agreed = || agreed_bundle(&release, &replicas);
    let bundle = agreed().unwrap();

    release.upgrade(&["--set=failClosed=true,webhooks.timeoutSeconds=7"]);
    assert_eq!(agreed().unwrap(), bundle);

    let wipe = json!([{"op": "remove", "path": "/webhooks/1/clientConfig/caBundle"}]);
    for configuration in CONFIGURATIONS {
        api.patch(configuration, &wipe).unwrap();
        assert_eq!(eventually("the bundle", PROMISED_RELOAD, agreed), bundle);
    }

    api.delete(CONFIGURATIONS[1]).unwrap();
    release.upgrade(&["--set=failClosed=true"]);
    assert_eq!(eventually("the bundle", PROMISED_RELOAD, agreed), bundle);

    api.delete(SECRET).unwrap();
    let new = eventually("a new CA", PROMISED_RELOAD, agreed);
    assert!(!new.contains(&bundle), "the old CA is no longer trusted");
    release.wait_until_called();
}

#[test]
fn a_replica_is_not_ready_until_it_may_read_its_secret() {
    let release = Release::install(&[]);
    let role = "/apis/rbac.authorization.k8s.io/v1/namespaces/sparkfit/roles/sparkfit";
    release.cluster.api.delete(role).unwrap();
    let [replica] = release.launch();
    eventually("the cause in the log", PATIENCE, || {
        let log = replica.process.stderr();
        let mut lines = log.lines();
        lines
            .any(|line| line.contains("keeping Secret") && line.contains("forbidden"))
            .then_some(())
    });
    assert!(!replica.is_ready());
    release.upgrade(&[]);
    eventually("readiness", PATIENCE, || replica.is_ready().then_some(()));
}

#[test]
fn your_own_certificate_is_served_and_your_bundle_left_alone() {
    let own = rcgen::generate_simple_self_signed([DNS_NAME.to_owned()]).unwrap();
    let bundle = format!("--set-literal=certificate.caBundle={}", own.cert.pem());
    let values = "--set=failClosed=true,certificate.source=ownSecret,certificate.secretName=own";
    // Coming from the built-in source, whose replicas own the `caBundle` field.
    let release = Release::install(&[]);
    drop(release.start::<1>());
    release.upgrade(&[values, &bundle, "--force-conflicts"]);
    let volume = release.cluster.dir().join("certs");
    fs::create_dir(&volume).unwrap();
    fs::write(volume.join("tls.crt"), own.cert.pem()).unwrap();
    fs::write(volume.join("tls.key"), own.signing_key.serialize_pem()).unwrap();

    let _replicas = release.start::<1>();
    release.wait_until_called();
    assert_eq!(release.bundles(), vec![own.cert.pem(); 12]);
    assert_eq!(release.cluster.api.get(SECRET).unwrap_err().code, 404);
}

#[test]
fn gitops_tools_see_no_drift_in_what_the_replicas_wrote() {
    let release = Release::install(&[]);
    let cluster = &release.cluster;
    let replicas = release.start::<1>();
    let bundle = agreed_bundle(&release, &replicas).unwrap();
    let manifest = cluster.helm(&["get", "manifest", "sparkfit", "--namespace=sparkfit"]).success();
    for mode in ["--server-side=true", "--server-side=false"] {
        cluster.kubectl(&["apply", mode, "-f=-"], &manifest).success();
        cluster.kubectl(&["diff", mode, "-f=-"], &manifest).success();
    }
    assert_eq!(agreed_bundle(&release, &replicas).unwrap(), bundle);
    assert_eq!(count(&replicas, "published the CA bundle"), 2, "once for each");
}
