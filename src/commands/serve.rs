//! `sparkfit serve`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, io};

use anyhow::Context;
use axum::Router;
use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::post;
use kube::config::{KubeConfigOptions, Kubeconfig};
use prometheus_client::registry::Registry;
use serde_json::{Value, json};

use crate::server;

#[derive(clap::Args)]
pub struct Options {
    /// Talk to this cluster [default: the one it runs in, or none]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    #[command(flatten)]
    server: server::Options,
}

pub fn run(options: Options) -> ExitCode {
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_writer(io::stderr)
        .init();
    match server::block_on(serve(options)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!(error = format!("{error:#}"), "cannot serve");
            ExitCode::FAILURE
        }
    }
}

async fn serve(options: Options) -> anyhow::Result<()> {
    let client = client(options.kubeconfig.as_deref()).await?;
    let app = server::App {
        webhook: Router::new()
            .route("/mutate", post(allow))
            .route("/validate", post(allow)),
        registry: Registry::default(),
        ready: Box::new(|| true),
    };
    server::run(options.server, client, app).await
}

/// Never the user's current context: a webhook tried on a laptop must not write to production.
async fn client(kubeconfig: Option<&Path>) -> anyhow::Result<Option<kube::Client>> {
    let config = match kubeconfig {
        Some(path) => {
            let flag = || format!("--kubeconfig {}", path.display());
            let file = Kubeconfig::read_from(path).with_context(flag)?;
            kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default())
                .await
                .with_context(flag)?
        }
        None if env::var_os("KUBERNETES_SERVICE_HOST").is_some() => {
            kube::Config::incluster().context("cannot read the pod's service account")?
        }
        None => return Ok(None),
    };
    Ok(Some(config.try_into()?))
}

async fn allow(body: Bytes) -> impl IntoResponse {
    let review: Value = serde_json::from_slice(&body).unwrap_or_default();
    let reply = json!({
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "response": {"uid": review["request"]["uid"], "allowed": true},
    });
    ([(CONTENT_TYPE, "application/json")], reply.to_string())
}
