//! The command line of `check`.

use std::path::PathBuf;

use crate::amount::{Amount, Cpu, Memory, spark_size};
use crate::commands::kubeconfig::Kubeconfig;
use crate::report::{FailOn, Format};
use crate::spark::Version;

#[derive(clap::Args)]
#[command(arg_required_else_help = true, mut_group("Kubeconfig", |it| it.requires("cluster")))]
pub struct Options {
    /// Manifests, scripts, Spark settings or folders of them; - is standard input. A Namespace,
    /// LimitRange, ResourceQuota, Node or SparkResourcePolicy among them stands for the cluster's
    #[arg(value_name = "PATH", required_unless_present_any = ["command", "policy"])]
    pub paths: Vec<PathBuf>,

    /// A whole spark-submit command. Settings files before the -- are then its defaults
    #[arg(last = true, value_name = "spark-submit ARGS")]
    pub command: Vec<String>,

    /// Apply the SparkResourcePolicies in this file or folder. Alone, it checks them. May be repeated
    #[arg(long, value_name = "PATH")]
    pub policy: Vec<PathBuf>,

    /// Read the namespace, its LimitRanges and quotas, the policies and the nodes from the cluster
    #[arg(long)]
    pub cluster: bool,

    #[command(flatten)]
    pub kubeconfig: Kubeconfig,

    /// The namespace of jobs that state none [default: the first among the files, or the kubeconfig's]
    #[arg(long, short, value_name = "NS", value_parser = crate::commands::namespace)]
    pub namespace: Option<String>,

    /// The Spark that builds the pods [default: the one stated, or the newest, or 3.5 for Mesos]
    #[arg(long, value_name = "VERSION")]
    pub spark_version: Option<Version>,

    /// In client mode, the memory limit of the container that runs the driver, such as 4Gi
    #[arg(long, value_name = "QUANTITY", value_parser = container_memory)]
    pub container_memory: Option<Memory>,

    /// In client mode, the CPU limit of the container that runs the driver, such as 1500m
    #[arg(long, value_name = "QUANTITY", value_parser = container_cpu)]
    pub container_cpu: Option<Cpu>,

    /// When to exit 1
    #[arg(long, value_name = "VERDICT", value_enum, default_value_t)]
    pub fail_on: FailOn,

    /// With several results, print all of them in full, and not only what needs attention
    #[arg(long, short)]
    pub verbose: bool,

    /// How to print the result
    #[arg(long, short, value_enum, default_value_t)]
    pub output: Format,
}

/// People size containers with Docker's `4g` and `512m` too, and nobody means half a byte.
fn container_memory(text: &str) -> Result<Memory, &'static str> {
    let size = Memory::from_quantity(text).filter(|size| size.whole_mib() > 0);
    size.or_else(|| spark_size::meaning(text)).ok_or("expected a size such as 4Gi or 512Mi")
}

fn container_cpu(text: &str) -> Result<Cpu, &'static str> {
    Cpu::from_quantity(text).ok_or("expected CPUs, such as 2 or 1500m")
}
