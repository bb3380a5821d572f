//! `sparkfit check`

mod candidate;
mod inputs;
mod objects;
mod submission;
mod surroundings;

use std::path::PathBuf;

use jiff::Timestamp;

use self::inputs::Inputs;
use self::surroundings::Surroundings;
use super::policies::Drafts;
use crate::amount::{Amount, Cpu, Memory};
use crate::report::{FailOn, Format, Location, Report, Status};
use crate::spark::Version;
use crate::text;

const NO_SPARK: &str = "No Spark in the input: no pod, template or script that starts it, no SparkApplication and no Spark setting.";

#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
pub struct Options {
    /// Manifests, scripts, Spark settings or folders of them; - is standard input. A Namespace,
    /// LimitRange, ResourceQuota, Node or SparkResourcePolicy among them stands for the cluster's
    #[arg(value_name = "PATH", required_unless_present_any = ["command", "policy"])]
    paths: Vec<PathBuf>,

    /// A whole spark-submit command. Settings files before the -- are then its defaults
    #[arg(last = true, value_name = "spark-submit ARGS")]
    command: Vec<String>,

    /// Apply the SparkResourcePolicies in this file or folder. Alone, it checks them. May be repeated
    #[arg(long, value_name = "PATH")]
    policy: Vec<PathBuf>,

    /// Read the namespace, its LimitRanges and quotas, the policies and the nodes from the cluster
    #[arg(long)]
    cluster: bool,

    /// The kubeconfig file [default: the one that kubectl finds]
    #[arg(long, value_name = "FILE", requires = "cluster")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME", requires = "cluster")]
    context: Option<String>,

    /// The namespace of jobs that state none [default: the first among the files, or the kubeconfig's]
    #[arg(long, short, value_name = "NS", value_parser = super::namespace)]
    namespace: Option<String>,

    /// The Spark that builds the pods [default: the one stated, or the newest, or 3.5 for Mesos]
    #[arg(long, value_name = "VERSION")]
    spark_version: Option<Version>,

    /// In client mode, the memory limit of the container that runs the driver, such as 4Gi
    #[arg(long, value_name = "QUANTITY", value_parser = container_memory)]
    container_memory: Option<Memory>,

    /// In client mode, the CPU limit of the container that runs the driver, such as 1500m
    #[arg(long, value_name = "QUANTITY", value_parser = container_cpu)]
    container_cpu: Option<Cpu>,

    /// When to exit 1
    #[arg(long, value_name = "VERDICT", value_enum, default_value_t)]
    fail_on: FailOn,

    /// With several results, print all of them in full, and not only what needs attention
    #[arg(long, short)]
    verbose: bool,

    /// How to print the result
    #[arg(long, short, value_enum, default_value_t)]
    output: Format,
}

pub fn run(options: &Options) -> anyhow::Result<Status> {
    let now = Timestamp::now();
    let Inputs { candidates, facts, drafts, mut report, unjudged_named, .. } =
        Inputs::read(options, Drafts::read(&options.policy)?);
    let surroundings = Surroundings::new(facts, &drafts, &candidates, options, &mut report)?;

    let lints = surroundings.policies.lint(now).into_iter();
    report.lints =
        lints.filter_map(|it| drafts.location(&it.policy).map(|at| (it, at.clone()))).collect();

    let has_subject = candidates.iter().any(|candidate| !candidate.is_unreadable());
    // What will not be printed is neither worked out nor kept.
    let in_full = options.verbose || candidates.len() == 1;
    let (shows_sizes, shows_advice) = match options.output {
        Format::Text => (in_full, in_full),
        Format::Json => (true, true),
        Format::Sarif => (false, true),
    };
    for candidate in candidates {
        match candidate.judge(&surroundings, options.spark_version, shows_advice, now) {
            Ok(mut entry) => {
                entry.workload.take_if(|_| !shows_sizes);
                report.entries.push(entry);
            }
            Err(error) => report.errors.push(error),
        }
    }
    // Or a CI step that names only such a file would pass with nothing checked.
    if !has_subject {
        report.errors.extend(unjudged_named);
    }
    report.notes.extend(note_on_nothing(&report, &drafts));

    report.print(options.output)?;
    for (error, _) in &report.errors {
        super::complain(error);
    }
    Ok(report.status(options.fail_on))
}

fn note_on_nothing(report: &Report, drafts: &Drafts) -> Option<String> {
    if !report.entries.is_empty() || !report.errors.is_empty() {
        return None;
    }
    match drafts.policies().iter().count() {
        0 => report.not_judged.iter().all(|it| !it.sizes_spark).then(|| NO_SPARK.into()),
        1 => Some("The policy is valid. There was no job to judge by it.".into()),
        count => {
            Some(format!("The {count} policies are valid. There was no job to judge by them."))
        }
    }
}

/// An error of the run as a whole.
fn unplaced(error: &anyhow::Error) -> (String, Location) {
    (text::without_credentials(&format!("{error:#}")).into_owned(), Location::default())
}

/// People size containers with Docker's `4g` and `512m` too, and nobody means half a byte.
fn container_memory(text: &str) -> Result<Memory, &'static str> {
    let size = Memory::from_quantity(text).filter(|size| size.whole_mib() > 0);
    size.or_else(|| crate::amount::spark_size::meaning(text))
        .ok_or("expected a size such as 4Gi or 512Mi")
}

fn container_cpu(text: &str) -> Result<Cpu, &'static str> {
    Cpu::from_quantity(text).ok_or("expected CPUs, such as 2 or 1500m")
}
