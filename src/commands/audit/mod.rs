//! `sparkfit audit`

mod report;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::pin::pin;

use anyhow::{Context as _, anyhow};
use futures::TryStreamExt;
use jiff::Timestamp;
use kube::api::ListParams;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

use self::report::Report;

use crate::checks::Context;
use crate::cluster::survey::Survey;
use crate::cluster::{self, cause};
use crate::decision::Subject;
use crate::entrances::gate::{self, Related};
use crate::entrances::pod::{self, Terms};
use crate::manifest::{ConfigMapManifest, PodManifest};
use crate::policy::Mode;
use crate::report::{Format, Status, print};
use crate::workload::{Role, Unreadable};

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
    print(|out| match options.output {
        Format::Text => report.write_text(out),
        Format::Json => report.write_json(out),
    })?;
    Ok(if report.intervenes() { Status::Findings } else { Status::Clean })
}

async fn audit(options: &Options) -> anyhow::Result<Report> {
    let draft = super::read_policies(options.policy.as_deref())?;
    let client = Client::try_from(config(options).await.context("cannot load a kubeconfig")?)?;
    let survey = Survey::take(&client, options.namespace.as_deref(), &draft).await?;
    let mut report = Report::new(survey.gaps.clone());

    let running = ListParams::default()
        .labels("spark-role in (driver,executor)")
        .fields("status.phase!=Succeeded,status.phase!=Failed");
    let pods = cluster::list(&client, cluster::path(options.namespace.as_deref(), "pods"), running);
    let read =
        pods.map_ok(async |pod: PodManifest| Ok((subject(&client, &pod).await, pod.metadata.0)));
    let mut read = pin!(read.try_buffered(CONCURRENT_READS));
    let (now, mut seen) = (Timestamp::now(), 0);
    while let Some((subject, metadata)) =
        read.try_next().await.map_err(|error| anyhow!("cannot list pods: {}", cause(&error)))?
    {
        let Some(subject) = subject else { continue };
        let namespace = survey.namespace(&metadata.namespace);
        let rules = survey.policies.rules(
            &metadata.namespace,
            namespace.labels.as_deref(),
            Mode::Enforce,
            now,
        );
        report.add(&metadata, &subject.decide(Context { namespace, rules: &rules }));
        seen += 1;
        if seen % 100 == 1 {
            show_progress(format_args!("Judging pod {seen}..."));
        }
    }
    Ok(report)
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

/// A driver with its settings, as the gate would see it now, or else the pod alone.
async fn subject(client: &Client, manifest: &PodManifest) -> Option<Subject> {
    let mut pod = pod::read(manifest, Terms::Submitter)?;
    let read = async |name| match cluster::get::<ConfigMapManifest>(
        client,
        "configmaps",
        &manifest.metadata.namespace,
        name,
    )
    .await
    {
        Ok(found) => found.ok_or_else(|| "its ConfigMap does not exist".to_owned()),
        Err(error) => Err(cause(&error)),
    };
    if let Some(name) = gate::settings_config_map(manifest).filter(|_| pod.role == Role::Driver) {
        match read(name).await {
            Ok(settings) if settings.data.properties.is_some() => {
                let template = match gate::template_config_map(manifest) {
                    Some(name) => Some(read(name).await),
                    None => None,
                };
                return Subject::at_gate(
                    &settings,
                    Related { driver: Ok(manifest.clone()), template },
                );
            }
            Ok(_) => {}
            Err(why) => pod.problems.unreadable.push(Unreadable::new("spark.properties", why)),
        }
    }
    Some(Subject::Pod(Box::new(pod)))
}

/// Replaces the last line of a terminal.
fn show_progress(line: std::fmt::Arguments) {
    if io::stderr().is_terminal() {
        eprint!("\r\x1b[K{line}");
    }
}
