//! A certificate in files: cert-manager's, the admin's own, or one made for localhost.

use std::convert::Infallible;
use std::fs::{self, File};
use std::io::Write;
use std::net::Ipv4Addr;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use jiff::{SignedDuration, Timestamp};
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tracing::info;

use super::authority::{Issuance, Keys};
use super::certificate::{Certificate, ServingKey};

/// Polled, because a mounted Secret changes by a symlink swap that a file watch can miss.
const POLL_PERIOD: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Files {
    pub cert: PathBuf,
    pub key: PathBuf,
}

impl Files {
    /// `tls.crt` and `tls.key` in `directory`, made along with `ca.crt` unless one of them is there.
    pub fn for_localhost(directory: &Path) -> anyhow::Result<Self> {
        let files = Self { cert: directory.join("tls.crt"), key: directory.join("tls.key") };
        fs::create_dir_all(directory)?;
        // Two processes that start together must not each write half of the files.
        let lock = File::open(directory)?;
        lock.lock()?;
        if files.cert.exists() || files.key.exists() {
            return Ok(files);
        }

        // The most that macOS accepts is 825 days.
        let lifetime = SignedDuration::from_hours(800 * 24);
        let issuance = Issuance {
            names: vec!["localhost".try_into()?, Ipv4Addr::LOCALHOST.into()],
            lifetime,
            ca_lifetime: lifetime,
        };
        let keys = Keys::default().renewed(&issuance, Timestamp::now(), false)?;
        fs::write(directory.join("ca.crt"), keys.ca_bundle)?;
        fs::write(&files.cert, keys.cert)?;
        File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&files.key)?
            .write_all(keys.key.as_bytes())?;
        info!(directory = %directory.display(), "made a certificate for localhost");
        Ok(files)
    }

    pub fn read(&self) -> anyhow::Result<ServingKey> {
        let (cert, key) = (self.cert.display(), self.key.display());
        ServingKey::parse(
            &fs::read(&self.cert).with_context(|| format!("--tls-cert {cert}"))?,
            &fs::read(&self.key).with_context(|| format!("--tls-key {key}"))?,
            Timestamp::now(),
        )
        .with_context(|| format!("--tls-cert {cert} with --tls-key {key}"))
    }

    pub async fn follow(self, certificate: Arc<Certificate>) -> Infallible {
        loop {
            sleep(POLL_PERIOD).await;
            let files = self.clone();
            let read = spawn_blocking(move || files.read()).await;
            match read.map_err(Into::into).flatten() {
                Ok(serving) => certificate.serve(serving),
                Err(error) => certificate.report(&error),
            }
        }
    }
}
