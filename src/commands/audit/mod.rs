//! `sparkfit audit`

mod applications;
mod auditor;
mod objects;

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use jiff::Timestamp;

use self::auditor::Auditor;
use crate::cluster::survey::Survey;
use crate::cluster::{self, client};
use crate::report::Status;
use crate::report::audit::{Audit, Format};

#[derive(clap::Args)]
pub struct Options {
    /// Only this namespace [default: all of them]
    #[arg(long, short, value_name = "NS", value_parser = namespace)]
    namespace: Option<String>,

    /// Draft SparkResourcePolicies, judged as if they had been applied
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    /// Total by this label of the namespaces, such as team [default: by namespace]
    #[arg(long, value_name = "LABEL")]
    by: Option<String>,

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
    let audit = runtime.block_on(audit(options));
    show_progress(format_args!(""));
    let audit = audit?;
    audit.print(options.output)?;
    for error in &audit.errors {
        super::complain(error);
    }
    Ok(audit.status())
}

async fn audit(options: &Options) -> anyhow::Result<Audit> {
    let drafts = super::read_policies(options.policy.as_deref())?;
    let client =
        client::for_user(options.kubeconfig.as_deref(), options.context.as_deref()).await?;
    let (now, only) = (Timestamp::now(), options.namespace.as_deref());
    let survey = Survey::take(&client, only, &drafts).await?;
    let mut auditor =
        Auditor { survey, now, only, by: options.by.as_deref(), errors: BTreeSet::new() };

    let mut entries = applications::audit(&client, &mut auditor).await?;
    entries.extend(objects::audit(&client, &mut auditor).await?);
    entries.sort_by(|a, b| (&a.namespace, &a.job).cmp(&(&b.namespace, &b.job)));

    let Auditor { survey, mut errors, .. } = auditor;
    let mut notes: Vec<_> = survey.policies.lint(now).iter().map(|it| format!("In {it}")).collect();
    for gap in survey.gaps {
        if gap.hides_refusals() {
            errors.insert(gap.to_string());
        } else {
            notes.push(gap.to_string());
        }
    }
    Ok(Audit {
        taken: now,
        namespace: options.namespace.clone(),
        since: None,
        by: options.by.clone(),
        entries,
        errors: errors.into_iter().collect(),
        notes,
    })
}

/// Replaces the last line of a terminal.
fn show_progress(line: std::fmt::Arguments) {
    if io::stderr().is_terminal() {
        eprint!("\r\x1b[K{line}");
    }
}
