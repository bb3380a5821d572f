//! `sparkfit serve`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, io};

use anyhow::Context;
use kube::config::{KubeConfigOptions, Kubeconfig};
use prometheus_client::registry::Registry;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::policy;
use crate::server;
use crate::webhook::Admission;

#[derive(clap::Args)]
pub struct Options {
    /// Talk to this cluster [default: the one it runs in, or none]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// Apply the SparkResourcePolicies in this file, beside those in the cluster
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    /// Whether policies may refuse and repair
    #[arg(long, value_enum, default_value_t)]
    mode: Mode,

    #[command(flatten)]
    server: server::Options,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Mode {
    /// Act as the policies say
    #[default]
    Enforce,
    /// Never refuse or repair: cap every action at warn
    Warn,
}

impl From<Mode> for policy::Mode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Enforce => Self::Enforce,
            Mode::Warn => Self::Warn,
        }
    }
}

pub fn run(options: Options) -> ExitCode {
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_span_list(false)
        .with_writer(io::stderr)
        .finish()
        // kube logs whole objects that it cannot parse, and those may hold passwords.
        .with(Targets::new().with_target("sparkfit", Level::INFO))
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
    let policies = super::read_policies(options.policy.as_deref())?;
    let client = client(options.kubeconfig.as_deref()).await?;
    let mut registry = Registry::default();
    let metrics = registry.sub_registry_with_prefix("sparkfit");
    let admission = Admission::start(client.as_ref(), policies, options.mode.into(), metrics);
    let app = server::App {
        webhook: admission.clone().router(),
        registry,
        ready: Box::new(move || admission.is_ready()),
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
