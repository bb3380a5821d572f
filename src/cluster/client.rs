//! The one way to connect to a cluster. Its errors never quote a kubeconfig, which holds tokens.

use std::env;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow};
use kube::client::AuthError;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};

use super::watch::WATCH_SECONDS;
use crate::text;

/// The API server ends every request within a minute, and we ask the same of watches. So a
/// connection that is silent for longer is dead.
const SILENCE: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 3);

/// The cluster that `kubectl` would use with these flags.
pub async fn for_user(kubeconfig: Option<&Path>, context: Option<&str>) -> anyhow::Result<Client> {
    let loaded = load(kubeconfig, context).await;
    match loaded {
        Err(KubeconfigError::FindPath | KubeconfigError::ReadConfig(..))
            if kubeconfig.is_none() && context.is_none() && is_in_pod() =>
        {
            in_pod().and_then(connect)
        }
        loaded => loaded.map_err(unquoted).and_then(connect).context("cannot load a kubeconfig"),
    }
}

/// The cluster of `--kubeconfig`, or else the one that we run in. It is never the user's current
/// context: a webhook tried on a laptop must not write to production.
pub async fn for_server(kubeconfig: Option<&Path>) -> anyhow::Result<Option<Client>> {
    // kube would retry a 429 for minutes, in silence. The server's own loops report and retry.
    let connect = |mut config: Config| {
        config.default_retry = false;
        connect(config)
    };
    let Some(path) = kubeconfig else {
        return is_in_pod().then(|| in_pod().and_then(connect)).transpose();
    };
    let client = load(kubeconfig, None).await.map_err(unquoted).and_then(connect);
    client.map(Some).with_context(|| format!("--kubeconfig {}", path.display()))
}

async fn load(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Config, KubeconfigError> {
    let file = kubeconfig.map_or_else(Kubeconfig::read, Kubeconfig::read_from)?;
    let choice = KubeConfigOptions { context: context.map(Into::into), ..Default::default() };
    Config::from_custom_kubeconfig(file, &choice).await
}

fn is_in_pod() -> bool {
    env::var_os("KUBERNETES_SERVICE_HOST").is_some()
}

fn in_pod() -> anyhow::Result<Config> {
    Config::incluster().context("cannot read the pod's service account")
}

fn connect(mut config: Config) -> anyhow::Result<Client> {
    config.read_timeout = Some(SILENCE);
    // Or the time that a connection lay in the pool would count against its next request.
    config.reset_reader_on_write = true;
    Client::try_from(config).map_err(|error| anyhow!(super::cause(&error)))
}

fn unquoted(error: KubeconfigError) -> anyhow::Error {
    match error {
        KubeconfigError::Parse(error) => anyhow!("it has a mistake{}", position(&error)),
        KubeconfigError::LoadClientKey(kube::config::LoadDataError::DecodeBase64(_)) => {
            anyhow!("its client-key-data is not base64")
        }
        // These messages already end with their causes.
        other => anyhow!(text::printable(&other.to_string()).into_owned()),
    }
}

/// Why we could not sign in. kube's own messages quote a credential plugin's variables and output.
pub(super) fn sign_in_failure(error: &AuthError) -> String {
    match error {
        AuthError::AuthExecRun { out, .. } => {
            let complaint = String::from_utf8_lossy(&out.stderr);
            let complaint = complaint.trim().lines().last().unwrap_or("it gave no reason");
            format!(
                "the credential plugin ended with {}: {}",
                out.status,
                text::printable(complaint)
            )
        }
        AuthError::AuthExecParse(error) => {
            format!("the credential plugin's output has a mistake{}", position(error))
        }
        AuthError::AuthExec(_) | AuthError::ParseTokenKey(_) => {
            "the auth provider gave no token".into()
        }
        other => other.to_string(),
    }
}

fn position(error: &serde_saphyr::Error) -> String {
    let at = error.location().map(|at| format!(" at line {}, column {}", at.line(), at.column()));
    at.unwrap_or_default()
}
