//! `sparkfit serve`: every task is started and supervised here.

use std::convert::Infallible;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use prometheus_client::registry::Registry;
use tokio::runtime::Builder;
use tokio::task::JoinSet;

use super::policies::Drafts;
use crate::cluster::{Facts, Lookups, Reads, Task, client};
use crate::controller::{Config, Controller};
use crate::policy;
use crate::server::{self, Log};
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

    /// Refuse a new submission that could not be judged because a look-up failed
    #[arg(long)]
    fail_closed: bool,

    /// Give more memory to the pods of a job that was OOM-killed
    #[arg(long)]
    rescue: bool,

    /// Hold a client-mode application's executors behind a scheduling gate at its policy's cap
    #[arg(long)]
    hold_executors: bool,

    /// How often to read what Spark's pods use from the metrics API, or 0 for never
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = usage_interval)]
    usage_interval: Duration,

    /// Keep records, write Events and resize only in namespaces that match this label selector,
    /// in JSON: that of the webhook configurations [default: all]
    #[arg(long, value_name = "JSON", value_parser = selector)]
    namespace_selector: Option<policy::Selector>,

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

fn usage_interval(text: &str) -> Result<Duration, String> {
    let interval = if text == "0" {
        Duration::ZERO
    } else {
        server::duration(text).map_err(|it| it.to_string())?
    };
    let is_allowed = interval.is_zero() || (1..=3600).contains(&interval.as_secs());
    is_allowed.then_some(interval).ok_or_else(|| "expected 0, or from 1s to 1h".into())
}

fn selector(json: &str) -> serde_json::Result<policy::Selector> {
    serde_json::from_str(json)
}

pub fn run(options: Options) -> ExitCode {
    let log = Log::start();
    // Each thread keeps some of the memory that it frees, and two are plenty.
    let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let served = runtime.map_err(Into::into).and_then(|runtime| {
        let served = runtime.block_on(serve(options, &log));
        runtime.shutdown_background();
        served
    });
    match served {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!(error = format!("{error:#}"), "cannot serve");
            ExitCode::FAILURE
        }
    }
}

async fn serve(options: Options, log: &Log) -> anyhow::Result<()> {
    let Options {
        kubeconfig,
        policy,
        mode,
        fail_closed,
        rescue,
        hold_executors,
        usage_interval,
        namespace_selector,
        server,
    } = options;
    let policies = Drafts::read(policy.as_slice())?.policies();
    let client = client::for_server(kubeconfig.as_deref()).await?;
    let mut registry = Registry::default();
    let metrics = registry.sub_registry_with_prefix("sparkfit");
    let usage_interval = Some(usage_interval).filter(|it| !it.is_zero());
    let settings =
        Config { mode: mode.into(), fail_closed, rescue, hold_executors, usage_interval };
    log.register(metrics);
    let (facts, reads) = (Facts::new(policies, client.is_some()), Reads::register(metrics));

    let mut tasks: Vec<Task> = Vec::new();
    let controller = client.as_ref().map(|client| {
        let scope = namespace_selector.unwrap_or_default();
        tasks.extend(facts.watches(client, &reads));
        let (controller, its_tasks) =
            Controller::new(client, facts.clone(), &reads, settings, scope, metrics);
        tasks.extend(its_tasks);
        controller
    });
    let lookups = client.clone().map(|client| Lookups::new(client, reads.clone()));
    let admission = Admission::new(facts, lookups, controller.clone(), settings, metrics);

    let serving = async {
        server::run(server, client, admission, reads, registry).await?;
        if let Some(controller) = controller {
            controller.finish().await;
        }
        Ok(())
    };
    supervise(tasks, serving).await
}

/// Runs the tasks for as long as `serving` takes. One can end only by a panic, and without it the
/// replica would look healthy and be blind. So that ends the process, and Kubernetes restarts it.
async fn supervise(
    tasks: Vec<Task>,
    serving: impl Future<Output = anyhow::Result<()>>,
) -> anyhow::Result<()> {
    let mut tasks: JoinSet<Infallible> = tasks.into_iter().collect();
    tokio::select! {
        Some(Err(panic)) = tasks.join_next() => Err(panic.into()),
        served = serving => served,
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use super::*;

    #[tokio::test]
    async fn a_task_that_panics_ends_the_server() {
        let tasks: Vec<Task> = vec![Box::pin(pending()), Box::pin(async { panic!("a bug") })];
        let error = supervise(tasks, pending()).await.unwrap_err();
        assert!(error.to_string().contains("a bug"), "{error}");
    }
}
