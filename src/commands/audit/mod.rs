//! `sparkfit audit`

mod applications;
mod auditor;
mod caps;
mod history;
mod objects;
mod period;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use futures::FutureExt;
use futures::future::{OptionFuture, try_join};
use jiff::{Span, SpanRelativeTo, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use kube::api::ListParams;
use kube::{Api, Client};

use self::auditor::Auditor;
use self::history::Archive;
use super::kubeconfig::Kubeconfig;
use super::policies::Drafts;
use super::progress;
use crate::cluster::has_code;
use crate::cluster::survey::Survey;
use crate::policy::Policies;
use crate::report::Status;
use crate::report::audit::{Audit, Format, Observed};
use crate::text;

const DRAFT_AND_RECORDS: &str = "Ended jobs were not judged by the draft, since records hold no settings. Apply it with action: warn, and let them run.";

#[derive(clap::Args)]
pub struct Options {
    /// Only this namespace [default: all of them, or the context's if you may not list all pods]
    #[arg(long, short, value_name = "NS", value_parser = super::namespace)]
    namespace: Option<String>,

    /// Draft SparkResourcePolicies, judged as if they had been applied. It may be a folder, and repeats
    #[arg(long, value_name = "FILE")]
    policy: Vec<PathBuf>,

    /// Add the jobs that ran in this period, such as 7d or 12h, from their records
    #[arg(long, value_name = "PERIOD", value_parser = start_of_period)]
    since: Option<Timestamp>,

    /// Total by this label of the namespaces, such as team [default: by namespace]
    #[arg(long, value_name = "LABEL")]
    by: Option<String>,

    #[command(flatten)]
    kubeconfig: Kubeconfig,

    /// How to print the result
    #[arg(long, short, value_enum, default_value_t)]
    output: Format,
}

fn start_of_period(text: &str) -> Result<Timestamp, &'static str> {
    let start = || {
        let period = text.parse::<Span>().ok().filter(|period| period.is_positive())?;
        let period = period.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        Timestamp::now().checked_sub(period).ok()
    };
    start().ok_or("expected a period such as 7d, 2w or 12h")
}

pub fn run(options: &Options) -> anyhow::Result<Status> {
    let drafts = Drafts::read(&options.policy)?.policies();
    let audit =
        options.kubeconfig.with_client(async |client| audit(client, &drafts, options).await)?;
    audit.print(options.output)?;
    for error in &audit.errors {
        super::complain(error);
    }
    Ok(audit.status())
}

async fn audit(client: &Client, drafts: &Policies, options: &Options) -> anyhow::Result<Audit> {
    let (now, mut only, mut notes) =
        (Timestamp::now(), options.namespace.as_deref(), BTreeSet::new());
    if only.is_none() && !may_list_all_pods(client).await {
        let own = text::name(only.insert(client.default_namespace()));
        notes.insert(format!(
            "Audited only the context's namespace, {own}, since you may not list the pods of all."
        ));
    }
    let mut auditor = Auditor {
        survey: Survey::take(client, only, drafts).await?,
        now,
        only,
        by: options.by.as_deref(),
        jobs: BTreeMap::new(),
        submissions: BTreeMap::new(),
        errors: BTreeSet::new(),
        notes,
    };

    let present = async {
        applications::audit(client, &mut auditor).await?;
        objects::audit(client, &mut auditor).await?;
        if options.since.is_some() {
            progress::show("Reading records...");
        }
        anyhow::Ok(())
    };
    let past = OptionFuture::from(options.since.map(|asked| Archive::read(client, only, asked)));
    let ((), archive) = try_join(present, past.map(Ok)).await?;
    let since = archive.map(|archive| archive.audit(&mut auditor)).transpose()?;

    let Auditor { survey, jobs, mut errors, mut notes, .. } = auditor;
    notes.extend(survey.policies.lint(now).iter().map(|lint| format!("Warning: {lint}")));
    let mut observations = jobs.values().flat_map(|job| &job.observations);
    if drafts.iter().next().is_some()
        && observations.any(|it| matches!(it.source, Observed::Record { .. }))
    {
        errors.insert(DRAFT_AND_RECORDS.into());
    }
    for gap in survey.gaps {
        let list = if gap.hides_refusals { &mut errors } else { &mut notes };
        list.insert(gap.sentence);
    }
    Ok(Audit {
        taken: now,
        namespace: only.map(Into::into),
        since,
        by: options.by.clone(),
        jobs: jobs.into_values().collect(),
        errors: errors.into_iter().collect(),
        notes: notes.into_iter().collect(),
    })
}

/// Any other failure comes again, and is reported, when the pods are read.
async fn may_list_all_pods(client: &Client) -> bool {
    let listed =
        Api::<Pod>::all(client.clone()).list_metadata(&ListParams::default().limit(1)).await;
    !listed.is_err_and(|error| has_code(&error, 403))
}
