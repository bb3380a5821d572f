//! `sparkfit check`

mod inputs;

mod submission;

use std::path::PathBuf;

use jiff::Timestamp;

use self::inputs::Inputs;

use crate::amount::{Amount, Cpu, Memory};
use crate::decision::{Circumstances, judge};
use crate::entrances::Subject;
use crate::report::{Entry, Format, Location, Report, Scope, Status, Title};
use crate::spark::{Version, Versions};

const NO_SPARK: &str = "No Spark in the input: no driver or executor pod (labelled spark-role), SparkApplication or Spark setting.";

#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
pub struct Options {
    /// Pods, SparkApplications, AdmissionReviews, lists or Spark settings; - is standard input.
    /// A Namespace, LimitRange or ResourceQuota among them stands for the cluster's
    #[arg(value_name = "FILE", required_unless_present = "command")]
    files: Vec<PathBuf>,

    /// A whole spark-submit command. Settings files before the -- are then its defaults
    #[arg(last = true, value_name = "spark-submit ARGS")]
    command: Vec<String>,

    /// Apply the SparkResourcePolicies in this file
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    /// The Spark that builds the pods [default: the one stated, or the newest, or 3.5 for Mesos]
    #[arg(long, value_name = "VERSION")]
    spark_version: Option<Version>,

    /// In client mode, the memory limit of the container that runs the driver, such as 4Gi
    #[arg(long, value_name = "QUANTITY", value_parser = container_memory)]
    container_memory: Option<Memory>,

    /// In client mode, the CPU limit of the container that runs the driver, such as 1500m
    #[arg(long, value_name = "QUANTITY", value_parser = container_cpu)]
    container_cpu: Option<Cpu>,

    /// How to print the result
    #[arg(long, short, value_enum, default_value_t)]
    output: Format,
}

/// Something to judge, and where it came from.
struct Candidate {
    source: String,
    /// The file and the line at which it starts.
    location: Location,
    /// The object's kind and name, if it is one.
    name: Option<String>,
    /// Empty if it is not stated.
    namespace: String,
    subject: Subject,
    /// What had to be assumed.
    notes: Vec<String>,
}

pub fn run(options: &Options) -> anyhow::Result<Status> {
    let policies = super::read_policies(options.policy.as_deref())?;
    let mut inputs = Inputs::read(&options.files);
    let candidates = inputs.candidates(options);

    let entry = |mut candidate: Candidate| {
        let name = inputs.namespace_name(&candidate.namespace);
        let namespace = inputs.namespaces.get(name);
        match (&mut candidate.subject, options.spark_version) {
            (Subject::Pod(pod), _) => namespace.apply_defaults(pod),
            (
                Subject::Gate(submission)
                | Subject::Submission(submission)
                | Subject::Application { submission, .. },
                Some(version),
            ) => {
                submission.versions = Versions::Certain(version);
            }
            _ => {}
        }
        let decision = judge(
            &candidate.subject,
            &Circumstances::new(name, &namespace, &policies, Timestamp::now()),
        );
        let title = Title::Input { source: candidate.source, object: candidate.name };
        Entry::new(title, decision, &candidate.location, candidate.notes)
    };
    let entries: Vec<Entry> = candidates.into_iter().map(entry).collect();
    let found_nothing = entries.is_empty() && inputs.errors.is_empty();
    let notes = if found_nothing { vec![NO_SPARK.into()] } else { Vec::new() };
    let report = Report { scope: Scope::Inputs, entries, errors: inputs.errors, notes };

    report.print(options.output)?;
    for error in &report.errors {
        super::complain(error);
    }
    Ok(report.status())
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
