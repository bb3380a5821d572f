//! The serving certificate, from wherever it comes.

mod authority;
mod certificate;
mod files;
mod secret;

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use futures::future::{BoxFuture, FutureExt};
use jiff::SignedDuration;
use prometheus_client::registry::Registry;
use rustls::pki_types::ServerName;

use self::authority::Issuance;
pub use self::certificate::Certificate;
use self::files::Files;
use self::secret::{Keeper, SecretName};

#[derive(clap::Args)]
#[group(id = "tls")]
#[command(next_help_heading = "Certificate (by default, one made in ./certs for localhost)")]
pub struct Options {
    /// Serve this PEM certificate chain, and reload it when it changes
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// The PEM private key of --tls-cert
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// Keep a CA and a certificate in this Secret, shared between replicas, and renew them
    #[arg(
        long,
        value_name = "NAMESPACE/NAME",
        requires = "tls_name",
        conflicts_with_all = ["tls_cert", "tls_key"]
    )]
    tls_secret: Option<SecretName>,

    /// A name that the Secret's certificate is for, such as SERVICE.NAMESPACE.svc; repeatable
    #[arg(long, value_name = "NAME", requires = "tls_secret", value_parser = server_name)]
    tls_name: Vec<ServerName<'static>>,

    /// How long the Secret's certificate lasts
    #[arg(long, value_name = "DURATION", default_value = "2160h", requires = "tls_secret", value_parser = lifetime)]
    tls_lifetime: SignedDuration,

    /// How long the Secret's CA lasts
    #[arg(long, value_name = "DURATION", default_value = "43800h", requires = "tls_secret", value_parser = lifetime)]
    ca_lifetime: SignedDuration,

    /// The mutating and validating webhook configurations that must trust the Secret's CA
    #[arg(long, value_name = "NAME", default_value = "sparkfit", requires = "tls_secret")]
    webhook_configuration: String,
}

fn server_name(text: &str) -> anyhow::Result<ServerName<'static>> {
    Ok(text.to_owned().try_into()?)
}

fn lifetime(text: &str) -> anyhow::Result<SignedDuration> {
    let lifetime = text.parse()?;
    let allowed = SignedDuration::from_secs(10)..=SignedDuration::from_hours(876_000);
    ensure!(allowed.contains(&lifetime), "must be from 10s to 876000h");
    Ok(lifetime)
}

/// Gives the certificate that `options` ask for, and the future that keeps it current.
///
/// Unusable files are an error. A Secret is retried, and until then the certificate is not valid.
pub fn load(
    options: Options,
    client: Option<kube::Client>,
    registry: &mut Registry,
) -> anyhow::Result<(Arc<Certificate>, BoxFuture<'static, Infallible>)> {
    let certificate = Arc::new(Certificate::new(registry));
    let renewal = if let Some(secret) = options.tls_secret {
        let client = client.context("--tls-secret needs --kubeconfig outside a cluster")?;
        let issuance = Issuance {
            names: options.tls_name,
            lifetime: options.tls_lifetime,
            ca_lifetime: options.ca_lifetime,
        };
        let keeper = Keeper::new(&client, secret, options.webhook_configuration, issuance);
        keeper.keep(certificate.clone()).boxed()
    } else {
        let files = match options.tls_cert.zip(options.tls_key) {
            Some((cert, key)) => Files { cert, key },
            None => Files::for_localhost(Path::new("certs"))
                .context("cannot make a certificate in ./certs (--tls-cert gives your own)")?,
        };
        certificate.serve(files.read()?);
        files.follow(certificate.clone()).boxed()
    };
    Ok((certificate, renewal))
}
