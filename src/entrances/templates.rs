//! Spark in any pod or pod template, with or without labels. Only `check` and `audit` look here.

use std::sync::Arc;

use serde_json::{Value, json};

use super::command::{self, Launched};
use super::pod::{self, Terms};
use super::{Subject, worker};
use crate::manifest::lenient::{Nullable, from_value};
use crate::manifest::{PodManifest, PodSpec};
use crate::spark::container::{Site, SparkContainer};
use crate::spark::env::Budget;
use crate::spark::launcher::{Command, Program};
use crate::spark::spark_container::words;
use crate::spark::{HostContainer, Launch, Master, Submission, keys, values};
use crate::text;
use crate::workload::{Place, Pod, Role, Unreadable};

const IN_CONTAINER: &str = "it is a file in the container";

/// The pod template at this dotted path.
pub(super) fn at(object: &Value, path: &str) -> Vec<Subject> {
    let template = path.split('.').fold(object, |value, name| &value[name]);
    read(template, &Site::Field(path.into()), &Budget::default())
}

/// The steps of an Argo workflow that are a container or a script.
pub(super) fn steps_at(object: &Value, path: &str) -> Vec<Subject> {
    let steps = path.split('.').fold(object, |value, name| &value[name]);
    let steps = steps.as_array().into_iter().flatten().enumerate();
    let budget = Budget::default();
    let of_step = |(index, step): (usize, &Value)| {
        let field = if step["script"].is_object() { "script" } else { "container" };
        let mut container = step[field].clone();
        if field == "script" {
            // Argo gives the source to the command as a file, which a shell runs as it would `-c`.
            let is_shell = container["command"][0].as_str().is_some_and(|it| it.ends_with("sh"));
            container["args"] =
                if is_shell { json!(["-c", container["source"]]) } else { json!([]) };
        }
        let site = Site::Container(format!("{path}[{index}].{field}"));
        container
            .is_object()
            .then(|| read(&json!({"spec": {"containers": [container]}}), &site, &budget))
    };
    steps.filter_map(of_step).flatten().collect()
}

fn read(template: &Value, site: &Site, budget: &Budget) -> Vec<Subject> {
    match from_value::<Option<PodManifest>>(template) {
        Ok(manifest) => {
            manifest.map_or_else(Vec::new, |manifest| in_containers(manifest, site, budget))
        }
        Err(why) if text::mentions_spark(&template.to_string()) => {
            vec![Subject::Unreadable(Unreadable::new(site.part(), why))]
        }
        Err(_) => Vec::new(),
    }
}

pub(super) fn in_pod(manifest: PodManifest, site: &Site) -> Vec<Subject> {
    in_containers(manifest, site, &Budget::default())
}

fn in_containers(manifest: PodManifest, site: &Site, budget: &Budget) -> Vec<Subject> {
    let manifest = Arc::new(manifest);
    let mut subjects = Vec::new();
    for (index, init) in manifest.spec.init_containers.iter().enumerate() {
        // An init container runs alone, so it is judged as a pod of its own.
        let spec = PodSpec { containers: Nullable(init.clone().into()), ..PodSpec::default() };
        let alone = Arc::new(PodManifest { spec: Nullable(spec), ..PodManifest::default() });
        let path = site.pod_field(format!("spec.initContainers[{index}]")).name().into_owned();
        subjects.extend(in_container(&alone, 0, &Site::Container(path), budget));
    }
    for index in 0..manifest.spec.containers.len() {
        subjects.extend(in_container(&manifest, index, site, budget));
    }
    if subjects.is_empty() {
        // A label may show Spark where no command does.
        let labelled = pod::read_at(&manifest, site, Terms::Fields);
        subjects.extend(labelled.map(|pod| Subject::Pod(Box::new(pod))));
    }
    subjects
}

fn in_container(
    manifest: &Arc<PodManifest>,
    index: usize,
    site: &Site,
    budget: &Budget,
) -> Vec<Subject> {
    let container = SparkContainer { manifest, index, site };
    let mut pod = container.read_unbuilt(Role::Driver);
    // Each subject below reads the container again, and reports these problems itself.
    pod.problems.unreadable.clear();
    let started = command::read(container, &mut pod, budget);

    let mut unread = std::mem::take(&mut pod.problems.unreadable);
    let mut subjects = Vec::new();
    if let Some(mut worker) = worker::read(container, &started, budget) {
        worker.problems.unreadable.append(&mut unread);
        subjects.push(Subject::Pod(Box::new(worker)));
    }
    for mut launched in started.launched {
        let exported = std::mem::take(&mut launched.exported);
        let host =
            HostContainer { manifest: manifest.clone(), index, site: site.clone(), exported };
        let mut submission = submission(launched, host, &mut pod, budget);
        submission.problems.unreadable.append(&mut unread);
        subjects.push(Subject::Application { submission: Box::new(submission), old: None });
    }
    let names_spark = container.get().is_some_and(|it| words(it).any(Program::is_named_in));
    if names_spark {
        subjects.extend(unread.into_iter().map(Subject::Unreadable));
    }
    subjects
}

/// `pod` is the container that runs the command.
fn submission(
    launched: Launched,
    host: HostContainer,
    pod: &mut Pod,
    budget: &Budget,
) -> Submission {
    let (is_here, is_daemon) =
        (launched.starts_driver_here(), launched.command.program.is_daemon());
    let is_client = launched.command.starts_driver_here();
    let Command { mut settings, language, properties_files, partial, error, .. } = launched.command;
    if !is_client && !launched.elsewhere {
        // spark-submit takes these variables for absent settings, and passes them on to the driver.
        host.container().with_env(&host.exported, budget, |env| {
            for (name, key) in keys::FALLBACK_VARS {
                if !settings.has(key)
                    && let Some(value) = env.peek(name, pod)
                {
                    settings.is_confidential |= !value.is_literal();
                    settings.set_at(key, value.text.as_deref(), value.origin.place);
                }
            }
        });
    }

    let mut submission = Submission::new(settings, None);
    (submission.language, submission.is_daemon) = (language, is_daemon);
    let master = Master::of_submission(&submission.settings);
    submission.launch = if is_here {
        Launch::Hosted(Arc::new(host))
    } else if !is_client && matches!(master, Master::Kubernetes | Master::Unknown) {
        Launch::Cluster
    } else {
        Launch::Client(Box::default())
    };

    let unread = &mut submission.problems.unreadable;
    unread.extend(error.map(|why| Unreadable::new("the rest of the command", why)));
    if partial {
        unread.push(Unreadable::new("a part of the command", values::FILLED_IN_LATER));
    }
    if !properties_files.is_empty() {
        unread.push(Unreadable::new(Place::Flag("--properties-file"), IN_CONTAINER));
    }
    for role in [Role::Driver, Role::Executor] {
        let is_built = role == Role::Executor || matches!(submission.launch, Launch::Cluster);
        if is_built && submission.template_file(role).is_some() {
            submission.set_template(role, Err(IN_CONTAINER.into()));
        }
    }
    submission
}
