//! A driver's ConfigMap: the one moment at which all of a job's settings can be seen and refused.

use super::pod;
use crate::manifest::{ConfigMapManifest, OwnerReference, PodManifest, properties, yaml};
use crate::spark::{Launch, Settings, Submission, Template, keys};
use crate::workload::{Role, Unreadable};

/// Kubernetes refuses a larger ConfigMap, but only after mutating webhooks have seen it.
const MAX_PROPERTIES_BYTES: usize = 1 << 20;

/// The driver pod that owns this ConfigMap, if it is a driver's.
pub fn owner(config_map: &ConfigMapManifest) -> Option<&OwnerReference> {
    config_map.data.properties.as_ref()?;
    // The executors' ConfigMap has the same key and the same owner.
    config_map.metadata.owner_pod().filter(|_| config_map.metadata.role() != Some(Role::Executor))
}

/// The name of the ConfigMap that holds a driver's settings. Spark 3.1 renamed the volume.
pub fn settings_config_map(driver: &PodManifest) -> Option<&str> {
    driver.config_map("spark-conf-volume-driver").or_else(|| driver.config_map("spark-conf-volume"))
}

/// The name of the ConfigMap that holds a driver's executor template.
pub fn template_config_map(driver: &PodManifest) -> Option<&str> {
    driver.config_map("pod-template-volume")
}

/// What the gate needs beside the ConfigMap. Each error says why a look-up failed.
pub struct Related {
    pub driver: Result<PodManifest, String>,
    /// The executor template's ConfigMap, if the driver mounts one.
    pub template: Option<Result<ConfigMapManifest, String>>,
}

impl Related {
    pub fn unread(why: &str) -> Self {
        Self { driver: Err(why.into()), template: None }
    }
}

/// `pod`, unless it only has the owner's name. A pod in a file may have no uid.
pub fn as_owner(pod: PodManifest, owner: &OwnerReference) -> Result<PodManifest, String> {
    let same = pod.metadata.uid.is_empty() || *pod.metadata.uid == *owner.uid;
    if same { Ok(pod) } else { Err("the pod of that name has another uid".into()) }
}

/// `None` if the owner turns out not to be a Spark driver.
pub fn submission(
    config_map: &ConfigMapManifest,
    related: Related,
) -> Option<Result<Submission, Unreadable>> {
    let Related { driver, template } = related;
    if driver.as_ref().is_ok_and(|driver| driver.metadata.role() != Some(Role::Driver)) {
        return None;
    }
    let text = config_map.data.properties.as_ref()?;
    if text.len() > MAX_PROPERTIES_BYTES {
        return Some(Err(Unreadable::new("spark.properties", "it is larger than 1 MiB")));
    }
    let settings: Settings = match properties::parse(text) {
        Ok(pairs) => pairs.into_iter().collect(),
        Err(error) => return Some(Err(Unreadable::new("spark.properties", error.to_string()))),
    };
    let label =
        driver.as_ref().ok().and_then(|driver| driver.metadata.labels.spark_version.as_deref());
    let mut submission = Submission::new(settings, label);

    if let Some(template) = template {
        let text = template
            .and_then(|found| found.data.0.template.ok_or("its ConfigMap does not hold it".into()));
        submission.set_template(Role::Executor, text.and_then(|text| yaml::template(&text)));
    } else if submission.settings.has(keys::EXECUTOR.template) {
        submission.set_template(
            Role::Executor,
            Err("its ConfigMap was not found through the driver pod".into()),
        );
    }
    let with_spark = |driver| match pod::find(&driver) {
        Some(_) => Ok(driver),
        None => Err("none of its containers shows that it runs Spark".into()),
    };
    match driver.and_then(with_spark) {
        Ok(driver) => submission.launch = Launch::Pod(Box::new(driver)),
        Err(why) => {
            submission.problems.unreadable.push(Unreadable::new("the driver pod", why));
            // A template or another webhook may have given it what its settings lack.
            submission.driver.template = Template::Unread;
        }
    }
    Some(Ok(submission))
}
