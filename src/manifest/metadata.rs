//! An object's name, labels, annotations and owners.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Role;
use super::capped::Capped;
use super::lenient::{IfReadable, Nullable, Text};
use super::placement::Scheduler;
use crate::amount::{Amount, Memory};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: Text,
    pub generate_name: Text,
    pub namespace: Text,
    pub uid: Text,
    pub resource_version: Text,
    pub creation_timestamp: Text,
    pub deletion_timestamp: Text,
    deletion_grace_period_seconds: Text,
    pub labels: Nullable<PodLabels>,
    pub annotations: Option<Annotations>,
    pub owner_references: Nullable<Capped<OwnerReference, 1000>>,
    managed_fields: Nullable<Capped<ManagedFields, 1000>>,
}

/// One writer's last change to an object, from which a resize is known.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct ManagedFields {
    subresource: Text,
    time: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct PodLabels {
    pub spark_role: Text,
    pub spark_app_selector: Text,
    pub spark_app_name: Text,
    pub spark_version: Option<Text>,
    spark_exec_id: Text,
    pub spark_exec_resourceprofile_id: Option<Text>,
    #[serde(rename = "app.kubernetes.io/managed-by")]
    managed_by: Text,
    #[serde(rename = "sparkoperator.k8s.io/launched-by-spark-operator")]
    pub launched_by_kubeflow: Text,
    #[serde(rename = "stackable.tech/vendor")]
    stackable_vendor: Text,
    #[serde(rename = "sparkfit.dev/job")]
    job: Text,
    #[serde(rename = "sparkoperator.k8s.io/scheduled-app-name")]
    kubeflow_schedule: Text,
    #[serde(rename = "sparkoperator.k8s.io/app-name")]
    kubeflow_application: Text,
    #[serde(rename = "sparkoperator.k8s.io/connect-name")]
    kubeflow_connect_server: Text,
    #[serde(rename = "spark.operator/spark-app-name")]
    apache_application: Text,
    #[serde(rename = "dag_id")]
    airflow_dag: Text,
    #[serde(rename = "task_id")]
    airflow_task: Text,
    #[serde(rename = "kueue.x-k8s.io/managed")]
    kueue_managed: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Annotations {
    #[serde(rename = "kubernetes.io/limit-ranger")]
    pub limit_ranger: Text,
    #[serde(rename = "sparkfit.dev/repaired")]
    pub repaired: Text,
    /// On a repaired executor, the amounts that it asked for, as JSON.
    #[serde(rename = "sparkfit.dev/asked")]
    pub asked: Text,
    /// On a pod that was grown after an OOM kill, the memory limit that it would have had.
    #[serde(rename = "sparkfit.dev/rescued")]
    pub rescued: Text,
    #[serde(rename = "yunikorn.apache.org/task-group-name")]
    pub task_group: Text,
    /// The placeholders that YuniKorn makes for the application, as JSON.
    #[serde(rename = "yunikorn.apache.org/task-groups")]
    pub task_groups: IfReadable<Text>,
    #[serde(rename = "scheduling.k8s.io/group-name")]
    pod_group: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct OwnerReference {
    pub kind: Text,
    pub name: Text,
    pub uid: Text,
}

impl PodLabels {
    /// The value of one of the labels that can name a job.
    pub fn naming(&self, key: &str) -> Option<&str> {
        Some(match key {
            "sparkfit.dev/job" => &self.job,
            "sparkoperator.k8s.io/scheduled-app-name" => &self.kubeflow_schedule,
            "sparkoperator.k8s.io/app-name" => &self.kubeflow_application,
            "sparkoperator.k8s.io/connect-name" => &self.kubeflow_connect_server,
            "spark.operator/spark-app-name" => &self.apache_application,
            "dag_id" => &self.airflow_dag,
            "task_id" => &self.airflow_task,
            "spark-app-name" => &self.spark_app_name,
            _ => return None,
        })
    }
}

impl Metadata {
    pub fn role(&self) -> Option<Role> {
        [Role::Driver, Role::Executor]
            .into_iter()
            .find(|role| role.name() == &*self.labels.spark_role)
    }

    /// A standalone worker or a Connect server.
    pub fn is_server(&self) -> bool {
        matches!(&*self.labels.spark_role, "worker" | "connect-server")
    }

    pub fn owner_pod(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().find(|owner| &*owner.kind == "Pod")
    }

    /// The name and the uid of the driver's pod: this one, or the one that owns this object.
    pub fn driver(&self) -> Option<(&str, &str)> {
        match self.role() {
            Some(Role::Driver) => Some((&self.name, &self.uid)),
            _ => self.owner_pod().map(|owner| (&*owner.name, &*owner.uid)),
        }
    }

    /// While it is being created, an object may have only the start of a name.
    pub fn name_or_prefix(&self) -> &str {
        if self.name.is_empty() { &self.generate_name } else { &self.name }
    }

    /// Spark's id for the application, or else the best name that there is.
    pub fn application(&self) -> &str {
        match (&*self.labels.spark_app_selector, self.owner_pod()) {
            ("", Some(driver)) if self.role() != Some(Role::Driver) => &driver.name,
            ("", _) => self.name_or_prefix(),
            (id, _) => id,
        }
    }

    pub fn has_application_id(&self) -> bool {
        !self.labels.spark_app_selector.is_empty()
    }

    /// An executor's resource profile. One whose id is not a number is still not the default.
    pub fn profile(&self) -> u32 {
        let id = self.labels.spark_exec_resourceprofile_id.as_ref();
        id.map_or(0, |id| id.parse().unwrap_or(i32::MAX.cast_unsigned()))
    }

    /// Spark numbers an application's executors from 1, in the order in which it asks for them.
    pub fn executor_number(&self) -> Option<u32> {
        self.labels.spark_exec_id.parse().ok()
    }

    /// What a repaired executor asked for. The pod's author can forge this.
    pub fn asked<T: DeserializeOwned>(&self) -> Option<T> {
        let json = &self.annotations.as_ref()?.asked;
        (!json.is_empty()).then(|| serde_json::from_str(json).ok())?
    }

    /// A rescued pod's memory limit before it was grown. The pod's author can forge this.
    pub fn rescued_from(&self) -> Option<Memory> {
        Memory::from_quantity(&self.annotations.as_ref()?.rescued)
    }

    pub fn scheduler(&self) -> Scheduler {
        match &self.annotations {
            _ if &*self.labels.kueue_managed == "true" => Scheduler::Kueue,
            Some(it) if !it.task_group.is_empty() || !it.pod_group.is_empty() => Scheduler::Gang,
            _ => Scheduler::Kubernetes,
        }
    }

    /// Whether it says that sparkfit changed it as it was created.
    pub fn was_repaired(&self) -> bool {
        self.annotations.as_ref().is_some_and(|annotations| !annotations.repaired.is_empty())
    }

    /// When a pod was last resized, if it ever was.
    pub fn resized(&self) -> Option<Timestamp> {
        let resizes = self.managed_fields.iter().filter(|it| &*it.subresource == "resize");
        resizes.map(|it| it.time.parse().unwrap_or(Timestamp::MAX)).max()
    }

    /// `deletionTimestamp` is the end of the grace period.
    pub fn deletion_asked(&self) -> Option<Timestamp> {
        let grace = SignedDuration::from_secs(self.deletion_grace_period_seconds.parse().ok()?);
        self.deletion_timestamp.parse::<Timestamp>().ok()?.checked_sub(grace).ok()
    }

    pub fn created(&self) -> Option<Timestamp> {
        self.creation_timestamp.parse().ok()
    }

    pub fn is_stackable(&self) -> bool {
        self.labels.managed_by.contains("stackable") || !self.labels.stackable_vendor.is_empty()
    }
}
