//! An object's name, labels, annotations and owners.

use jiff::Timestamp;
use serde::Deserialize;

use super::Role;
use super::capped::Capped;
use super::lenient::{Nullable, Text};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: Text,
    pub generate_name: Text,
    pub namespace: Text,
    pub uid: Text,
    pub creation_timestamp: Text,
    pub labels: Nullable<Labels>,
    pub annotations: Option<Annotations>,
    pub owner_references: Nullable<Capped<OwnerReference, 1000>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Labels {
    pub spark_role: Text,
    pub spark_app_selector: Text,
    pub spark_app_name: Text,
    pub spark_version: Option<Text>,
    pub spark_exec_resourceprofile_id: Option<Text>,
    #[serde(rename = "app.kubernetes.io/managed-by")]
    managed_by: Text,
    #[serde(rename = "stackable.tech/vendor")]
    stackable_vendor: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Annotations {
    #[serde(rename = "kubernetes.io/limit-ranger")]
    pub limit_ranger: Text,
    #[serde(rename = "sparkfit.dev/repaired")]
    pub repaired: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct OwnerReference {
    pub kind: Text,
    pub name: Text,
    pub uid: Text,
}

impl Metadata {
    pub fn role(&self) -> Option<Role> {
        [Role::Driver, Role::Executor]
            .into_iter()
            .find(|role| role.name() == &*self.labels.spark_role)
    }

    pub fn owner_pod(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().find(|owner| &*owner.kind == "Pod")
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

    pub fn created(&self) -> Option<Timestamp> {
        self.creation_timestamp.parse().ok()
    }

    pub fn is_stackable(&self) -> bool {
        self.labels.managed_by.contains("stackable") || !self.labels.stackable_vendor.is_empty()
    }
}
