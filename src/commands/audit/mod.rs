//! `sparkfit audit`

mod applications;
mod auditor;
mod history;
mod objects;

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::{Span, SpanRelativeTo, Timestamp};
use kube::Client;

use self::auditor::Auditor;
use super::policies::Drafts;
use super::setup::{Kubeconfig, show_progress};
use crate::cluster::survey::Survey;
use crate::policy::Policies;
use crate::report::Status;
use crate::report::audit::{Audit, Entry, Format, Source};

const DRAFT_AND_RECORDS: &str = "Ended jobs were not judged by the draft, since records hold no settings. Apply it with action: warn, and let them run.";

#[derive(clap::Args)]
pub struct Options {
    /// Only this namespace [default: all of them]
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
    let (now, only) = (Timestamp::now(), options.namespace.as_deref());
    let survey = Survey::take(client, only, drafts).await?;
    let mut auditor = Auditor {
        survey,
        now,
        only,
        by: options.by.as_deref(),
        errors: BTreeSet::new(),
        notes: BTreeSet::new(),
    };

    let mut entries = applications::audit(client, &mut auditor).await?;
    entries.extend(objects::audit(client, &mut auditor).await?);
    sort(&mut entries);
    if let Some(since) = options.since {
        let ended = history::audit(client, since, &mut auditor, &mut entries).await?;
        entries.extend(ended);
        sort(&mut entries);
    }

    let Auditor { survey, mut errors, mut notes, .. } = auditor;
    notes.extend(survey.policies.lint(now).iter().map(|lint| format!("Warning: {lint}")));
    let is_recorded = |entry: &Entry| matches!(entry.source, Source::Record { .. });
    if drafts.iter().next().is_some() && entries.iter().any(is_recorded) {
        errors.insert(DRAFT_AND_RECORDS.into());
    }
    for gap in survey.gaps {
        let list = if gap.hides_refusals() { &mut errors } else { &mut notes };
        list.insert(gap.to_string());
    }
    Ok(Audit {
        taken: now,
        namespace: options.namespace.clone(),
        since: options.since,
        by: options.by.clone(),
        entries,
        errors: errors.into_iter().collect(),
        notes: notes.into_iter().collect(),
    })
}

fn sort(entries: &mut [Entry]) {
    entries.sort_by(|a, b| (&a.namespace, &a.job).cmp(&(&b.namespace, &b.job)));
}
