//! The certificate being served, which can be swapped between handshakes.

use std::sync::Arc;

use anyhow::{Context, ensure};
use arc_swap::ArcSwapOption;
use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tracing::{info, warn};

#[expect(
    deprecated,
    reason = "ring lacks only post-quantum key exchange, and kube and rcgen use it too"
)]
pub(super) fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// A certificate chain that has not expired, with the key that belongs to it.
pub(super) struct ServingKey {
    pub key: CertifiedKey,
    pub expires: Timestamp,
}

impl ServingKey {
    pub fn parse(chain: &[u8], key: &[u8], now: Timestamp) -> anyhow::Result<Self> {
        let chain: Vec<_> = CertificateDer::pem_slice_iter(chain)
            .collect::<Result<_, _>>()
            .context("the certificate is not complete PEM")?;
        let leaf = chain.first().context("there is no PEM certificate")?;
        let expires = expiry(leaf)?;
        ensure!(now < expires, "the certificate expired at {expires}");
        let key = PrivateKeyDer::from_pem_slice(key).context("there is no PEM private key")?;
        let key = CertifiedKey::from_der(chain, key, &provider())
            .context("the key does not go with the certificate")?;
        Ok(Self { key, expires })
    }
}

pub(super) fn expiry(der: &[u8]) -> anyhow::Result<Timestamp> {
    let (_, parsed) = x509_parser::parse_x509_certificate(der).context("not a certificate")?;
    // "Never" is written as the last second of 9999, which is past a `Timestamp`'s range.
    Ok(Timestamp::from_second(parsed.validity().not_after.timestamp()).unwrap_or(Timestamp::MAX))
}

#[derive(Debug, Default)]
pub struct Certificate {
    current: ArcSwapOption<CertifiedKey>,
    expires: Gauge,
    failures: Counter,
}

impl Certificate {
    pub(super) fn new(registry: &mut Registry) -> Self {
        let certificate = Self::default();
        registry.register(
            "certificate_expiry_timestamp_seconds",
            "When the certificate being served expires, or 0 if there is none yet",
            certificate.expires.clone(),
        );
        registry.register(
            "certificate_failures",
            "Failed attempts to load, renew or publish the certificate",
            certificate.failures.clone(),
        );
        certificate
    }

    pub fn server_config(self: Arc<Self>) -> Result<ServerConfig, rustls::Error> {
        Ok(ServerConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_cert_resolver(self))
    }

    pub fn is_valid(&self) -> bool {
        Timestamp::now().as_second() < self.expires.get()
    }

    pub(super) fn serve(&self, ServingKey { key, expires }: ServingKey) {
        let current = self.current.load();
        if current.as_ref().is_none_or(|old| old.cert != key.cert) {
            self.current.store(Some(Arc::new(key)));
            self.expires.set(expires.as_second());
            info!(%expires, "loaded a certificate");
        }
    }

    /// Records a failure to refresh. The last good certificate stays in use.
    pub(super) fn report(&self, error: &anyhow::Error) {
        self.failures.inc();
        let error = format!("{error:#}");
        warn!(error, "cannot refresh the certificate");
    }
}

impl ResolvesServerCert for Certificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.current.load_full()
    }
}
