//! Real Spark, submitting to a test's cluster. Settings are pairs of strings, such as
//! `[("spark.executor.cores", "3")]` or a recording's `&job.conf`, and they beat the defaults here.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::{Cluster, config_maps, pods, tools};
use crate::support::{Output, PATIENCE, Process, eventually, repo_path};

/// These JVMs live for seconds, so start-up time is all that counts.
const QUICK_JVM: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData";
/// Spark's launcher opens these itself since 3.3.
const OPENED_PACKAGES: [&str; 6] =
    ["java.lang", "java.lang.invoke", "java.net", "java.nio", "java.util", "sun.nio.ch"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spark {
    V3_2,
    V3_5,
    V4_3,
}

impl Spark {
    pub const ALL: [Self; 3] = [Self::V3_2, Self::V3_5, Self::V4_3];

    pub fn version(self) -> &'static str {
        match self {
            Self::V3_2 => "3.2.3",
            Self::V3_5 => "3.5.10",
            Self::V4_3 => "4.3.0",
        }
    }

    pub fn with_version(version: &str) -> Self {
        let spark = Self::ALL.into_iter().find(|spark| spark.version() == version);
        spark.unwrap_or_else(|| panic!("Spark {version} is not among the tested versions"))
    }

    /// Submits a Java application in cluster mode. A refusal is in the output's `stderr`.
    pub fn submit(
        self,
        cluster: &Cluster,
        namespace: &str,
        conf: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) -> Output {
        let mut command = self.new_job(cluster, namespace);
        command
            .args(["--deploy-mode", "cluster"])
            .args(conf_args([("spark.kubernetes.submission.waitAppCompletion", "false")]))
            .args(conf_args(conf));
        // The jar is never opened, since no driver pod runs.
        command.args(["--class", "example.Job", "local:///opt/app/job.jar"]);
        Process::run(&mut command, "")
    }

    /// Starts a client-mode driver, which goes on to create executor pods.
    pub fn client_driver(
        self,
        cluster: &Cluster,
        namespace: &str,
        conf: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) -> Process {
        self.start_driver(cluster, self.new_job(cluster, namespace).args(conf_args(conf)))
    }

    /// Does a kubelet's work for a submitted driver pod. Its driver goes on to create cluster-mode
    /// executor pods.
    pub fn run_driver_pod(self, cluster: &Cluster, pod: &Value) -> Process {
        self.start_driver(cluster, &mut self.driver_of(cluster, pod))
    }

    /// spark-submit with the `spark.properties` and the executor template that a driver pod mounts.
    pub fn driver_of(self, cluster: &Cluster, pod: &Value) -> Command {
        let properties = mounted(cluster, pod, "spark-conf-volume-driver", "spark.properties");
        let template = mounted(cluster, pod, "pod-template-volume", "podspec-configmap-key");
        let properties = properties.expect("the pod mounts spark.properties");
        let dir = scratch_dir(cluster);
        let mut command = self.spark_submit(cluster);
        let file = dir.join("spark.properties");
        fs::write(&file, properties).unwrap();
        command
            .arg("--properties-file")
            .arg(file)
            .args(conf_args([("spark.kubernetes.driver.master", &cluster.api.url)]));
        // The application's jar would be in the image.
        command.args(conf_args([("spark.jars", "")]));
        if let Some(template) = template {
            let file = dir.join("executor.yaml");
            fs::write(&file, template).unwrap();
            command
                .args(conf_args([("spark.kubernetes.executor.podTemplateFile", file.display())]));
        }
        command
    }

    /// Compiles a Java source file of the repository into a jar.
    pub fn jar(self, cluster: &Cluster, source: &str) -> PathBuf {
        let jar = scratch_dir(cluster).join("job.jar");
        let mut command = tools::isolated("jar", cluster.dir());
        command.arg("-cf").arg(&jar).arg("-C").arg(self.compile(cluster, source)).arg(".");
        Process::run(&mut command, "").success();
        jar
    }

    /// A command that runs a Java source file of the repository with Spark on its class path.
    pub fn java(self, cluster: &Cluster, source: &str) -> Command {
        let classes = self.compile(cluster, source);
        let mut command = self.command("java", cluster);
        command
            .args(jvm_options(cluster))
            .arg("-cp")
            .arg(format!("{}:{}", classes.display(), self.jars().display()))
            .arg(Path::new(source).file_stem().unwrap());
        command
    }

    fn start_driver(self, cluster: &Cluster, spark_submit: &mut Command) -> Process {
        let classes = self.compile(cluster, "tests/cluster/harness/IdleDriver.java");
        Process::spawn(
            spark_submit
                .args(conf_args([
                    ("spark.driver.host", "127.0.0.1"),
                    ("spark.driver.bindAddress", "127.0.0.1"),
                    ("spark.driver.port", "0"),
                    ("spark.driver.blockManager.port", "0"),
                    ("spark.ui.enabled", "false"),
                ]))
                .arg("--driver-class-path")
                .arg(classes)
                .args(["--deploy-mode", "client", "--class", "IdleDriver", "spark-internal"]),
        )
    }

    pub fn new_job(self, cluster: &Cluster, namespace: &str) -> Command {
        let mut command = self.spark_submit(cluster);
        command.args(["--master", &format!("k8s://{}", cluster.api.url)]).args(conf_args([
            ("spark.app.name", "job"),
            ("spark.kubernetes.namespace", namespace),
            ("spark.kubernetes.container.image", &format!("apache/spark:{}", self.version())),
        ]));
        command
    }

    fn spark_submit(self, cluster: &Cluster) -> Command {
        let mut command = self.command(self.home().join("bin/spark-submit"), cluster);
        command
            .env("SPARK_LAUNCHER_OPTS", QUICK_JVM)
            .env("SPARK_SUBMIT_OPTS", jvm_options(cluster).join(" "));
        command
    }

    fn compile(self, cluster: &Cluster, source: &str) -> PathBuf {
        let classes = scratch_dir(cluster);
        let mut javac = tools::isolated("javac", cluster.dir());
        javac
            .args(QUICK_JVM.split(' ').map(|option| format!("-J{option}")))
            .args(["-proc:none", "-cp"])
            .arg(self.jars())
            .arg("-d")
            .arg(&classes)
            .arg(repo_path(source));
        Process::run(&mut javac, "").success();
        classes
    }

    pub fn command(self, program: impl AsRef<Path>, cluster: &Cluster) -> Command {
        let mut command = tools::isolated(program.as_ref(), cluster.dir());
        command
            .current_dir(scratch_dir(cluster))
            .env("KUBECONFIG", &cluster.kubeconfig)
            .env("SPARK_HOME", self.home())
            .env("SPARK_LOCAL_IP", "127.0.0.1")
            .env("SPARK_LOCAL_HOSTNAME", "localhost")
            .env("SPARK_USER", "spark");
        command
    }

    fn home(self) -> PathBuf {
        tools::installed(&format!("spark-{}", self.version())).join("pyspark")
    }

    pub fn jars(self) -> PathBuf {
        self.home().join("jars/*")
    }
}

impl Cluster {
    /// The pods with a `spark-role`, such as `driver` or `executor`.
    pub fn spark_pods(&self, namespace: &str, role: &str) -> Vec<Value> {
        self.api.list(&format!("{}?labelSelector=spark-role%3D{role}", pods(namespace)))
    }

    /// Waits for an executor pod in the namespace, and fails at once if the driver exits first.
    #[track_caller]
    pub fn first_executor(&self, namespace: &str, driver: &mut Process) -> Value {
        eventually("an executor pod", PATIENCE, || {
            driver.assert_running();
            self.spark_pods(namespace, "executor").into_iter().next()
        })
    }
}

pub fn conf_args(conf: impl IntoIterator<Item = (impl Display, impl Display)>) -> Vec<String> {
    conf.into_iter()
        .flat_map(|(key, value)| ["--conf".to_owned(), format!("{key}={value}")])
        .collect()
}

pub fn jvm_options(cluster: &Cluster) -> Vec<String> {
    let opens =
        OPENED_PACKAGES.map(|package| format!("--add-opens=java.base/{package}=ALL-UNNAMED"));
    // A killed JVM leaves its temporary files behind.
    let folders =
        ["java.io.tmpdir", "user.home"].map(|name| format!("-D{name}={}", cluster.dir().display()));
    QUICK_JVM.split(' ').map(str::to_owned).chain(opens).chain(folders).collect()
}

fn scratch_dir(cluster: &Cluster) -> PathBuf {
    TempDir::new_in(cluster.dir()).unwrap().keep()
}

/// The text under `key` in the ConfigMap behind one of a pod's volumes.
fn mounted(cluster: &Cluster, pod: &Value, volume: &str, key: &str) -> Option<String> {
    let volumes = pod["spec"]["volumes"].as_array()?;
    let name = volumes.iter().find(|each| each["name"] == volume)?["configMap"]["name"].as_str()?;
    let path = format!("{}/{name}", config_maps(pod["metadata"]["namespace"].as_str()?));
    Some(cluster.api.get(&path).unwrap().body["data"][key].as_str()?.to_owned())
}
