//! `sparkfit check`

mod inputs;
mod report;
mod submission;
mod surroundings;

use std::path::PathBuf;

use jiff::Timestamp;

use self::inputs::Inputs;
use self::report::{Judged, Report};
use crate::amount::{Amount, Cpu, Memory};
use crate::checks::Context;
use crate::decision::Subject;
use crate::policy::Mode;
use crate::report::{Format, Status, print};
use crate::spark::{Version, Versions};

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

    let judge = |mut candidate: Candidate| {
        let (name, namespace) = inputs.surroundings.of(&candidate.namespace);
        match (&mut candidate.subject, options.spark_version) {
            (Subject::Pod(pod), _) => namespace.apply_defaults(pod),
            (Subject::Gate(submission) | Subject::Submission { submission, .. }, Some(version)) => {
                submission.versions = Versions::Certain(version);
            }
            _ => {}
        }
        let rules =
            policies.rules(&name, namespace.labels.as_deref(), Mode::Enforce, Timestamp::now());
        let decision = candidate.subject.decide(Context { namespace: &namespace, rules: &rules });
        Judged { source: candidate.source, name: candidate.name, notes: candidate.notes, decision }
    };
    let report =
        Report { results: candidates.into_iter().map(judge).collect(), errors: inputs.errors };

    print(|out| match options.output {
        Format::Text => report.write_text(out),
        Format::Json => report.write_json(out),
    })?;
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
