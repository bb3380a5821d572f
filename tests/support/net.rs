//! Certificates and HTTP clients for loopback.

use std::fs;
use std::path::{Path, PathBuf};

use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use ureq::Agent;
use ureq::tls::{self, RootCerts, TlsConfig};

use super::PATIENCE;

/// A self-signed certificate for `localhost` and `127.0.0.1`, with its key, as PEM files.
pub struct Certificate {
    pub pem: String,
    pub cert_file: PathBuf,
    pub key_file: PathBuf,
}

impl Certificate {
    pub fn create_in(dir: &Path) -> Self {
        Self::with_more_names(dir, &[])
    }

    pub fn with_more_names(dir: &Path, more: &[&str]) -> Self {
        let names = ["localhost", "127.0.0.1"].iter().chain(more);
        let names: Vec<_> = names.map(ToString::to_string).collect();
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).unwrap();
        let pem = CertificateParams::new(names).unwrap().self_signed(&key).unwrap().pem();
        let (cert_file, key_file) = (dir.join("tls.crt"), dir.join("tls.key"));
        fs::write(&cert_file, &pem).unwrap();
        fs::write(&key_file, key.serialize_pem()).unwrap();
        Self { pem, cert_file, key_file }
    }
}

/// A client that trusts only the certificates in `pem`, ignores proxies and takes any status as an answer.
pub fn client_trusting(pem: &str) -> Agent {
    let roots = tls::parse_pem(pem.as_bytes()).filter_map(|item| match item.unwrap() {
        tls::PemItem::Certificate(certificate) => Some(certificate),
        _ => None,
    });
    #[expect(deprecated, reason = "loopback needs no post-quantum key exchange")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::from(roots))
        .unversioned_rustls_crypto_provider(provider.into())
        .build();
    Agent::config_builder()
        .tls_config(tls)
        .proxy(None)
        .http_status_as_error(false)
        .timeout_global(Some(PATIENCE))
        .build()
        .into()
}

/// The sum of a metric's samples, in Prometheus's text format, that have all the given labels.
pub fn metric_sum(metrics: &str, name: &str, labels: &[(&str, &str)]) -> f64 {
    let has_labels = |series: &str| {
        labels.iter().all(|(key, value)| {
            ['{', ','].iter().any(|before| series.contains(&format!("{before}{key}=\"{value}\"")))
        })
    };
    metrics
        .lines()
        .filter_map(|line| line.rsplit_once(' '))
        .filter(|(series, _)| series.split('{').next() == Some(name) && has_labels(series))
        .map(|(_, value)| value.parse::<f64>().unwrap())
        .sum()
}
