//! A driver's ConfigMap: the one moment at which all of a job's settings can be seen and refused.

use std::sync::Arc;

use super::pod::{self, Terms};
use super::{Lookup, NotRead, Subject};
use crate::manifest::{ConfigMapManifest, OwnerReference, PodManifest, properties, yaml};
use crate::spark::{
    Launch, Operator, Settings, Submission, Template, driver, keys, spark_container,
};
use crate::workload::{InputPart, Role, Unreadable};

const PROPERTIES: &str = "spark.properties";

/// `None` if it is not a Spark driver's ConfigMap.
pub(super) async fn of_config_map(
    config_map: &ConfigMapManifest,
    lookup: &impl Lookup,
) -> Option<Subject> {
    let settings = config_map.data.properties.as_ref()?;
    // The executors' ConfigMap has the same key and the same owner.
    if config_map.metadata.role() == Some(Role::Executor) {
        return None;
    }
    let owner = config_map.metadata.owner_pod()?;
    let driver = lookup.pod(&owner.name).await.and_then(|pod| as_owner(pod, owner));
    if driver.as_ref().is_ok_and(|driver| driver.metadata.role() != Some(Role::Driver)) {
        return None;
    }
    Some(subject(settings, driver, lookup).await)
}

/// A stored pod: a driver with its settings, as the gate would see it now, or else the pod alone.
pub async fn of_stored_pod(manifest: &PodManifest, lookup: &impl Lookup) -> Option<Subject> {
    let mut pod = pod::read(manifest, Terms::Submitter)?;
    if pod.role == Role::Driver
        && let Some(name) = settings_config_map(manifest)
    {
        match lookup.config_map(name).await.map(|found| found.data.0.properties) {
            Ok(Some(settings)) => {
                return Some(subject(&settings, Ok(manifest.clone()), lookup).await);
            }
            Ok(None) => {}
            Err(why) => pod.problems.unreadable.push(why.problem(PROPERTIES)),
        }
    }
    Some(Subject::Pod(Box::new(pod)))
}

/// The name of the ConfigMap that holds a driver's settings. Spark 3.1 renamed the volume.
pub fn settings_config_map(driver: &PodManifest) -> Option<&str> {
    driver.config_map("spark-conf-volume-driver").or_else(|| driver.config_map("spark-conf-volume"))
}

/// `pod`, if it has the owner's uid and not just its name. A pod in a file may have no uid.
///
/// Anyone may send a review. One that does not know a pod's uid must not even learn that it exists.
fn as_owner(pod: PodManifest, owner: &OwnerReference) -> Result<PodManifest, NotRead> {
    let same = pod.metadata.uid.is_empty() || *pod.metadata.uid == *owner.uid;
    if same { Ok(pod) } else { Err(NotRead::NO_SUCH_OBJECT) }
}

async fn subject(
    settings: &str,
    driver: Result<PodManifest, NotRead>,
    lookup: &impl Lookup,
) -> Subject {
    let template = match driver.as_ref().map(|driver| driver.config_map("pod-template-volume")) {
        Ok(Some(name)) => Some(lookup.config_map(name).await.and_then(template_in)),
        Ok(None) | Err(_) => None,
    };
    match parse(settings) {
        Ok(settings) => Subject::Gate(Box::new(submission(settings, driver, template))),
        Err(problem) => Subject::Unreadable(problem),
    }
}

fn template_in(config_map: ConfigMapManifest) -> Result<PodManifest, NotRead> {
    let text = config_map.data.0.template;
    let text = text.ok_or(NotRead::Absent("its ConfigMap does not hold it"))?;
    yaml::template(&text).map_err(NotRead::Malformed)
}

pub fn parse(settings: &str) -> Result<Settings, Unreadable> {
    // Kubernetes refuses a larger ConfigMap, but only after mutating webhooks have seen it.
    if settings.len() > properties::MAX_BYTES {
        return Err(Unreadable::over_limit(PROPERTIES, "it is larger than the limit of 1 MiB"));
    }
    let pairs =
        properties::parse(settings).map_err(|why| Unreadable::new(PROPERTIES, why.to_string()))?;
    Ok(pairs.into_iter().collect())
}

/// The operator that made a driver pod, if one did.
fn operator(settings: &Settings, driver: Option<&PodManifest>) -> Option<Operator> {
    let has_label = |key| {
        driver
            .and_then(|driver| driver.metadata.labels.naming(key))
            .is_some_and(|name| !name.is_empty())
    };
    if settings.has(keys::KUBEFLOW_LABEL) || has_label("sparkoperator.k8s.io/app-name") {
        Some(Operator::Kubeflow)
    } else {
        has_label("spark.operator/spark-app-name").then_some(Operator::Apache)
    }
}

/// Spark passes the main class to a driver's container as an argument.
fn runs_daemon(driver: &PodManifest, index: usize) -> bool {
    let args = &driver.spec.containers[index].args;
    let class = args.iter().skip_while(|arg| &***arg != "--class").nth(1);
    class.is_some_and(|class| driver::is_daemon(class))
}

/// `template` is the executor template, if the driver mounts one.
fn submission(
    settings: Settings,
    driver: Result<PodManifest, NotRead>,
    template: Option<Result<PodManifest, NotRead>>,
) -> Submission {
    let label =
        driver.as_ref().ok().and_then(|driver| driver.metadata.labels.spark_version.as_deref());
    let mut submission = Submission::new(settings, label);
    submission.driver_exists = true;
    submission.operator = operator(&submission.settings, driver.as_ref().ok());
    if submission.operator.is_some() {
        // The label is then the operator's own version, or whatever the application claims.
        submission.versions = submission.versions.doubted();
    }

    match template {
        Some(Ok(template)) => submission.set_template(Role::Executor, Ok(template)),
        Some(Err(why)) => {
            submission.problems.unreadable.push(why.problem(InputPart::Template(Role::Executor)));
            submission.executor.template = Template::Unread;
        }
        None if submission.settings.has(keys::EXECUTOR.template) => {
            let why = "its ConfigMap was not found through the driver pod";
            submission.set_template(Role::Executor, Err(why.into()));
        }
        None => {}
    }

    let with_spark = |driver| match spark_container::find(&driver) {
        Some((_, index)) => Ok((driver, index)),
        None => Err(NotRead::Absent("none of its containers shows that it runs Spark")),
    };
    match driver.and_then(with_spark) {
        Ok((driver, index)) => {
            submission.is_daemon = runs_daemon(&driver, index);
            submission.launch = Launch::Pod(Arc::new(driver), index);
        }
        Err(why) => {
            submission.problems.unreadable.push(why.problem("the driver pod"));
            // A template or another webhook may have given it what its settings lack.
            submission.driver.template = Template::Unread;
        }
    }
    submission
}
