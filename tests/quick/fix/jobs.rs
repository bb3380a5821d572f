//! Generated jobs and rules, and what a developer does with a fix.

use fastrand::Rng;
use serde_json::{Value, json};
use sparkfit::entrances::Subject;
use sparkfit::spark::Submission;
use sparkfit::spark::launcher::{Command, Program};
use sparkfit::workload::Role;

use crate::decision::subject;
use crate::support::objects::{kubeflow, policy};

pub const ROLES: [Role; 2] = [Role::Driver, Role::Executor];

#[derive(Clone, Debug)]
pub enum Job {
    Command {
        options: Vec<String>,
        file: &'static str,
        template: Option<Value>,
    },
    /// A SparkApplication's spec.
    Application(Value),
}

#[derive(Debug)]
pub struct Rules {
    pub manifests: Vec<Value>,
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// One of the choices, in this many of 100 cases.
fn maybe<T: Copy>(rng: &mut Rng, percent: u8, choices: &[T]) -> Option<T> {
    (rng.u8(..100) < percent).then(|| pick(rng, choices))
}

fn settings(rng: &mut Rng) -> Vec<(String, &'static str)> {
    let mut all = Vec::new();
    let mut set =
        |key: String, value: Option<&'static str>| all.extend(value.map(|value| (key, value)));
    for (role, often) in [("driver", 40), ("executor", 85)] {
        set(format!("spark.{role}.cores"), maybe(rng, often, &["1", "2", "3", "4", "8", "16"]));
        set(
            format!("spark.{role}.memory"),
            maybe(rng, often, &["256m", "512m", "1g", "2g", "3000m", "4g", "8g", "16g", "32g"]),
        );
        set(
            format!("spark.{role}.memoryOverhead"),
            maybe(rng, often / 3, &["0", "200m", "512m", "1g", "2g", "5g"]),
        );
        set(
            format!("spark.{role}.memoryOverheadFactor"),
            maybe(rng, often / 6, &["0.2", "0.5", "1"]),
        );
        set(
            format!("spark.kubernetes.{role}.request.cores"),
            maybe(rng, often / 3, &["250m", "500m", "1", "2", "6"]),
        );
        set(
            format!("spark.kubernetes.{role}.limit.cores"),
            maybe(rng, often / 2, &["500m", "1", "1500m", "2", "4", "12"]),
        );
    }
    let off_heap = maybe(rng, 15, &["512m", "2g", "10g"]);
    set("spark.memory.offHeap.enabled".into(), off_heap.map(|_| "true"));
    set("spark.memory.offHeap.size".into(), off_heap);
    set("spark.executor.pyspark.memory".into(), maybe(rng, 10, &["512m", "3g"]));
    set("spark.executorEnv.SPARK_EXECUTOR_MEMORY".into(), maybe(rng, 4, &["2g", "6g"]));
    set("spark.task.cpus".into(), maybe(rng, 5, &["2"]));
    set("spark.executor.instances".into(), maybe(rng, 60, &["1", "3", "5", "20"]));
    if rng.u8(..4) == 0 {
        set("spark.dynamicAllocation.enabled".into(), Some("true"));
        set("spark.dynamicAllocation.maxExecutors".into(), maybe(rng, 70, &["4", "50"]));
        set("spark.dynamicAllocation.minExecutors".into(), maybe(rng, 30, &["1", "4"]));
    }
    all
}

fn template(rng: &mut Rng) -> Option<Value> {
    let limits =
        json!({"cpu": maybe(rng, 70, &["1", "2", "4"]), "memory": maybe(rng, 50, &["2Gi", "8Gi"])});
    let spark = json!({"name": "spark-kubernetes-executor", "resources": {"limits": limits}});
    let sidecar =
        json!({"name": "proxy", "resources": {"limits": {"cpu": "250m", "memory": "256Mi"}}});
    let containers = if rng.bool() { json!([spark]) } else { json!([spark, sidecar]) };
    (rng.u8(..5) == 0).then(|| json!({"spec": {"containers": containers}}))
}

impl Job {
    pub fn command(rng: &mut Rng) -> Self {
        let mut options = Vec::new();
        for (key, value) in settings(rng) {
            match sparkfit::spark::launcher::flag_for(&key) {
                Some(flag) if rng.bool() => options.extend([flag.into(), value.into()]),
                _ => options.extend(["--conf".into(), format!("{key}={value}")]),
            }
        }
        Self::Command { options, file: pick(rng, &["job.jar", "job.py"]), template: template(rng) }
    }

    /// With files in memory, and a setting that has no effect.
    pub fn careless_command(rng: &mut Rng) -> Self {
        let volume = "spark.kubernetes.executor.volumes.emptyDir.spark-local-dir-1";
        let mut settings = Vec::from_iter(
            maybe(rng, 20, &["spark.cores.max=8", "spark.executor.coers=2"]).map(String::from),
        );
        match maybe(rng, 50, &["", "512Mi", "2Gi", "20Gi"]) {
            Some("") => settings.push("spark.kubernetes.local.dirs.tmpfs=true".into()),
            Some(size) => settings.extend(
                [
                    "mount.path=/scratch",
                    "options.medium=Memory",
                    &format!("options.sizeLimit={size}"),
                ]
                .map(|option| format!("{volume}.{option}")),
            ),
            None => {}
        }
        Self::command(rng)
            .with(&settings.iter().map(|it| format!("--conf {it}")).collect::<Vec<_>>())
    }

    pub fn application(rng: &mut Rng) -> Self {
        let file = pick(rng, &["job.jar", "job.py"]);
        let mut spec = json!({"sparkVersion": "3.5.5", "mainApplicationFile": file, "sparkConf": {}, "driver": {}, "executor": {}});
        for (key, value) in settings(rng) {
            match field(&key) {
                Some((role, name @ ("cores" | "instances"))) if rng.bool() => {
                    spec[role][name] = value.parse::<u32>().unwrap().into();
                }
                Some((role, name)) if name != "cores" && name != "instances" && rng.bool() => {
                    spec[role][name] = value.into();
                }
                _ => spec["sparkConf"][key] = value.into(),
            }
        }
        spec["executor"]["template"] = json!(template(rng));
        spec["executor"]["memoryLimit"] = json!(maybe(rng, 10, &["2g", "6g", "20g"]));
        Self::Application(spec)
    }

    /// The fix's text, in the parts that could each be left out.
    pub fn changes(&self, fix: &str) -> Vec<String> {
        let parts = fix.split(" and ").flat_map(|part| match part.strip_prefix("--") {
            Some(arguments) => arguments.split(" --").map(|it| format!("--{it}")).collect(),
            None => vec![part.to_owned()],
        });
        let parts: Vec<String> = parts.collect();
        let is_own = |part: &String| match self {
            Self::Command { .. } => {
                part.starts_with("--")
                    || part.starts_with("remove ")
                    || part.ends_with("pod template")
            }
            Self::Application(_) => part.starts_with("spec."),
        };
        assert!(parts.iter().all(is_own), "{fix} is not in the terms of {self:?}");
        parts
    }

    /// Adds arguments after the job's own, or writes fields.
    pub fn with(&self, changes: &[String]) -> Self {
        let mut job = self.clone();
        for change in changes {
            match &mut job {
                Self::Command { options, .. } if change.starts_with("--") => {
                    options.extend(shlex::split(change).unwrap());
                }
                Self::Command { options, .. } if change.starts_with("remove spark.") => {
                    let key = format!("{}=", &change["remove ".len()..]);
                    let at = options.iter().position(|it| it.starts_with(&key)).unwrap();
                    options.drain(at - 1..=at);
                }
                Self::Command { template, .. } => {
                    let change = change.strip_suffix(" in the executor pod template").unwrap();
                    write(&mut template.as_mut().unwrap()["spec"]["containers"][0], change);
                }
                Self::Application(spec) => write(spec, change.strip_prefix("spec.").unwrap()),
            }
        }
        job
    }

    /// Sets this key in a way that beats whatever the job has.
    pub fn setting(&self, key: &str, value: &str) -> String {
        match (self, sparkfit::spark::launcher::flag_for(key), field(key)) {
            (Self::Command { .. }, Some(flag), _) => format!("{flag} {value}"),
            (Self::Command { .. }, None, _) => format!("--conf {key}={value}"),
            (_, _, Some((role, name @ ("cores" | "instances")))) => {
                format!("spec.{role}.{name}: {value}")
            }
            (_, _, Some((role, name))) => format!("spec.{role}.{name}: \"{value}\""),
            (_, _, None) => format!("spec.sparkConf[\"{key}\"]: \"{value}\""),
        }
    }

    pub fn subject(&self) -> Subject {
        match self {
            Self::Command { options, file, template } => {
                let command =
                    Command::parse(Program::Submit, &[&options[..], &[file.to_string()]].concat());
                let mut submission = Submission::new(command.settings, Some("3.5"));
                submission.language = command.language;
                if let Some(template) = template {
                    submission.set_template(
                        Role::Executor,
                        Ok(serde_json::from_value(template.clone()).unwrap()),
                    );
                }
                Subject::submission(submission)
            }
            Self::Application(spec) => subject(&kubeflow(spec)),
        }
    }
}

/// Kubeflow's own field for a setting.
fn field(key: &str) -> Option<(&str, &str)> {
    let (role, rest) =
        key.trim_start_matches("spark.").trim_start_matches("kubernetes.").split_once('.')?;
    let name = match rest {
        "cores" | "memory" | "memoryOverhead" | "instances" => rest,
        "request.cores" => "coreRequest",
        "limit.cores" => "coreLimit",
        _ => return None,
    };
    Some((role, name))
}

/// `change` is `a.b[0]["c.d"]: VALUE`.
fn write(mut object: &mut Value, change: &str) {
    let (path, value) = change.rsplit_once(": ").unwrap();
    let (path, key) =
        path.split_once("[\"").map_or((path, None), |(path, key)| (path, key.strip_suffix("\"]")));
    for name in path.split(['.', '[']).chain(key) {
        object = match name.strip_suffix(']') {
            Some(index) => &mut object[index.parse::<usize>().unwrap()],
            None => &mut object[name],
        };
    }
    *object = serde_json::from_str(value).unwrap();
}

impl Rules {
    pub fn new(rng: &mut Rng) -> Self {
        let mut manifests = Vec::new();
        let amounts = |cpu: Option<&str>, memory: Option<&str>| -> Value {
            [("cpu", cpu), ("memory", memory)]
                .into_iter()
                .filter_map(|(key, value)| Some((key, value?)))
                .collect()
        };
        if rng.bool() {
            let item = json!({
                "type": pick(rng, &["Container", "Container", "Pod"]),
                "max": amounts(maybe(rng, 60, &["2", "4", "6"]), maybe(rng, 70, &["2Gi", "4Gi", "8Gi", "12Gi"])),
                "min": amounts(maybe(rng, 15, &["200m", "1"]), maybe(rng, 15, &["256Mi", "2Gi"])),
                "maxLimitRequestRatio": amounts(maybe(rng, 20, &["1", "2", "4"]), None),
            });
            manifests.push(json!({"kind": "LimitRange", "metadata": {"name": "range"}, "spec": {"limits": [item]}}));
        }
        if rng.u8(..3) == 0 {
            let side = pick(rng, &["requests", "limits"]);
            let hard =
                amounts(maybe(rng, 70, &["2", "5", "12"]), maybe(rng, 70, &["3Gi", "8Gi", "24Gi"]));
            let hard: Value = hard
                .as_object()
                .unwrap()
                .iter()
                .map(|(key, value)| (format!("{side}.{key}"), value.clone()))
                .collect();
            manifests.push(json!({"kind": "ResourceQuota", "metadata": {"name": "quota"}, "spec": {"hard": hard}}));
        }
        for name in &["a", "b"][..rng.usize(..3)] {
            let mut bounds = |often| {
                json!({
                    "minCores": maybe(rng, often / 4, &[2, 3]),
                    "maxCores": maybe(rng, often, &[3, 4, 8]),
                    "minMemory": maybe(rng, often / 4, &["2Gi", "3Gi"]),
                    "maxMemory": maybe(rng, often, &["3Gi", "8Gi", "10G"]),
                })
            };
            let (driver, executor) = (bounds(30), bounds(60));
            let application = json!({
                "maxExecutors": maybe(rng, 30, &[2, 10]),
                "maxCores": maybe(rng, 30, &[4, 12, 40]),
                "maxMemory": maybe(rng, 30, &["6Gi", "20Gi", "100Gi"]),
            });
            let ratio = maybe(rng, 15, &[0.5, 1.5, 2.0]);
            manifests.push(policy(name, &json!({"driver": driver, "executor": executor, "application": application, "maxCoresPerCpu": ratio})));
        }
        Self { manifests }
    }
}
