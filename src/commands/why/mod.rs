//! `sparkfit why`

mod clues;
mod jobs;
mod pods;
mod story;

use std::cmp::Reverse;

use anyhow::bail;
use futures::TryStreamExt;
use futures::future::join3;
use jiff::Timestamp;
use kube::Client;
use kube::api::ListParams;

use self::jobs::Jobs;
use self::pods::Examiner;
use super::kubeconfig::Kubeconfig;
use crate::cluster::survey::Survey;
use crate::cluster::{self, cause, has_code, records};
use crate::jobs::RECORD;
use crate::manifest::PodManifest;
use crate::policy::Policies;
use crate::report::Status;
use crate::report::why::{Answer, Body, Format};
use crate::text;

#[derive(clap::Args)]
pub struct Options {
    /// A job, an application's id or a pod [default: list the jobs that are in trouble]
    name: Option<String>,

    /// The namespace [default: the context's]
    #[arg(long, short, value_name = "NS", value_parser = super::namespace)]
    namespace: Option<String>,

    #[command(flatten)]
    kubeconfig: Kubeconfig,

    /// How to print the answer
    #[arg(long, short, value_enum, default_value_t)]
    output: Format,
}

pub fn run(options: &Options) -> anyhow::Result<Status> {
    let answer = options.kubeconfig.with_client(async |client| answer(client, options).await)?;
    answer.print(options.output)?;
    Ok(Status::Clean)
}

async fn answer(client: &Client, options: &Options) -> anyhow::Result<Answer> {
    let namespace = options.namespace.as_deref().unwrap_or(client.default_namespace());
    if !cluster::is_name(namespace) {
        bail!("the context's namespace has a name that Kubernetes does not allow");
    }
    let selector = ListParams::default().labels(cluster::SPARK_PODS);
    let no_drafts = Policies::default();
    let (survey, records, pods) = join3(
        Survey::take(client, Some(namespace), &no_drafts),
        records::by_job(client, Some(namespace), |_| {}),
        cluster::list::<PodManifest>(client, cluster::path(Some(namespace), "pods"), selector)
            .try_collect::<Vec<_>>(),
    )
    .await;
    let (survey, now) = (survey?, Timestamp::now());
    let mut notes = Vec::from_iter(match (&records, &pods) {
        (Err(_), Err(error)) => bail!("cannot list pods: {}", cause(error)),
        (_, Err(error)) => Some(format!("Only records were read: {}", cause(error))),
        (Err(error), _) if has_code(error, 404) => {
            Some(format!("There is no history: {} is not installed.", RECORD.name))
        }
        (Err(error), _) => Some(format!("Only pods were read: {}", cause(error))),
        (Ok(_), Ok(_)) => None,
    });
    let records::Recorded { jobs: records, damaged } = records.unwrap_or_default();
    if !damaged.is_empty() {
        notes.push(format!("Left out {}.", text::counted(damaged.len() as u64, "damaged record")));
    }

    let pods = pods.ok();
    let jobs = Jobs::join(records, pods.as_deref());
    let examiner =
        Examiner::new(client, &survey, namespace, pods.as_deref().unwrap_or_default(), now).await;
    let body = if let Some(name) = &options.name {
        let Some((job, runs)) = jobs.find(name) else {
            for note in &notes {
                super::complain(note);
            }
            bail!(no_match(name, namespace, &jobs));
        };
        let mut story = story::tell(job, &runs, &examiner, true).await;
        if !story.state.is_trouble() {
            let advice = examiner.question(&job.record.job).oversized(&job.record, None);
            story.advice = advice.map(|it| examiner.cause(&it.ruling));
        }
        Body::Job(story.into())
    } else {
        let mut stories = Vec::new();
        for job in jobs.iter() {
            stories.push(story::tell(job, &job.current_runs(), &examiner, false).await);
        }
        let total_jobs = stories.len() as u64;
        stories.retain(|story| story.state.is_trouble());
        stories.sort_by_key(|story| Reverse(story.at));
        Body::Troubles { jobs: stories, total_jobs }
    };
    Ok(Answer { taken: now, namespace: namespace.into(), body, notes })
}

fn no_match(name: &str, namespace: &str, jobs: &Jobs) -> String {
    let nearest: Vec<_> = jobs.nearest(name).into_iter().map(text::name).collect();
    let hint = match &*nearest {
        [] => "It has no Spark jobs: is this the right namespace (-n)?".into(),
        names => format!("The nearest: {}", names.join(", ")),
    };
    format!(
        "no job, application or pod is named {} in namespace {namespace}. {hint}",
        text::name(name)
    )
}
