//! `sparkfit audit`

mod applications;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::pin::pin;

use anyhow::{Context as _, anyhow};
use futures::TryStreamExt;
use jiff::Timestamp;
use kube::api::ListParams;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

use self::applications::Applications;

use crate::cluster::survey::Survey;
use crate::cluster::{self, PatientLookup, cause};
use crate::decision::{Circumstances, judge};
use crate::entrances::gate;
use crate::manifest::PodManifest;
use crate::report::{Format, Report, Scope, Status};

/// Drivers whose settings are being read at one time.
const CONCURRENT_READS: usize = 8;

#[derive(clap::Args)]
pub struct Options {
    /// Only this namespace [default: all of them]
    #[arg(long, short, value_name = "NS", value_parser = namespace)]
    namespace: Option<String>,

    /// Draft SparkResourcePolicies, judged as if they had been applied
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    /// The kubeconfig file [default: the one that kubectl finds]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,

    /// How to print the result
    #[arg(long, short, value_enum, default_value_t)]
    output: Format,
}

fn namespace(text: &str) -> Result<String, &'static str> {
    cluster::is_name(text).then(|| text.into()).ok_or("not a namespace's name")
}

pub fn run(options: &Options) -> anyhow::Result<Status> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let report = runtime.block_on(audit(options));
    show_progress(format_args!(""));
    let report = report?;
    report.print(options.output)?;
    Ok(report.status())
}

async fn audit(options: &Options) -> anyhow::Result<Report> {
    let draft = super::read_policies(options.policy.as_deref())?;
    let client = Client::try_from(config(options).await.context("cannot load a kubeconfig")?)?;
    let survey = Survey::take(&client, options.namespace.as_deref(), &draft).await?;
    let mut applications = Applications::default();

    let running = ListParams::default()
        .labels("spark-role in (driver,executor)")
        .fields("status.phase!=Succeeded,status.phase!=Failed");
    let pods = cluster::list(&client, cluster::path(options.namespace.as_deref(), "pods"), running);
    let read = pods.map_ok(async |pod: PodManifest| {
        let lookup = PatientLookup { client: &client, namespace: &pod.metadata.namespace };
        Ok((gate::of_stored_pod(&pod, &lookup).await, pod.metadata.0))
    });
    let mut read = pin!(read.try_buffered(CONCURRENT_READS));
    let (now, mut seen) = (Timestamp::now(), 0);
    while let Some((subject, metadata)) =
        read.try_next().await.map_err(|error| anyhow!("cannot list pods: {}", cause(&error)))?
    {
        let Some(subject) = subject else { continue };
        let namespace = survey.namespaces.get(&metadata.namespace);
        let circumstances =
            Circumstances::new(&metadata.namespace, &namespace, &survey.policies, now);
        applications.add(&metadata, &judge(&subject, &circumstances));
        seen += 1;
        if seen % 100 == 1 {
            show_progress(format_args!("Judging pod {seen}..."));
        }
    }
    Ok(Report {
        scope: Scope::Cluster,
        entries: applications.into_entries(),
        errors: Vec::new(),
        notes: survey.gaps.iter().map(ToString::to_string).collect(),
    })
}

async fn config(options: &Options) -> anyhow::Result<Config> {
    let choice =
        KubeConfigOptions { context: options.context.clone(), ..KubeConfigOptions::default() };
    Ok(match (&options.kubeconfig, &options.context) {
        (Some(path), _) => {
            Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &choice).await?
        }
        (None, Some(_)) => Config::from_kubeconfig(&choice).await?,
        (None, None) => Config::infer().await?,
    })
}

/// Replaces the last line of a terminal.
fn show_progress(line: std::fmt::Arguments) {
    if io::stderr().is_terminal() {
        eprint!("\r\x1b[K{line}");
    }
}
