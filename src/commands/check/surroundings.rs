//! The Namespaces, LimitRanges and ResourceQuotas among the inputs, which stand for the cluster's.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1 as core;
use serde_json::{Value, json};

use crate::manifest::lenient::{Text, from_value};
use crate::namespace::{Labels, LimitRange, NAME_LABEL, Namespace, Quota};

/// Each with the name of its namespace, which is empty if it states none.
#[derive(Default)]
pub struct Surroundings {
    labels: Vec<(String, Arc<Labels>)>,
    limit_ranges: Vec<(String, LimitRange)>,
    quotas: Vec<(String, Quota)>,
}

impl Surroundings {
    /// Other kinds are passed over. An error names the field at fault.
    pub fn add(&mut self, object: &Value) -> Result<(), String> {
        let stated =
            |field| from_value::<Text>(&object["metadata"][field]).map(|text| text.to_string());
        // Kubernetes' own types take only strings for names, and people write `name: 2026`.
        let typed = || {
            Ok::<_, String>(
                json!({"metadata": {"name": stated("name")?}, "spec": object["spec"], "status": object["status"]}),
            )
        };
        match object["kind"].as_str() {
            Some("Namespace") => {
                let labels: Option<BTreeMap<String, Text>> =
                    from_value(&object["metadata"]["labels"])?;
                let mut labels: Labels = labels
                    .into_iter()
                    .flatten()
                    .map(|(key, value)| (key, value.to_string()))
                    .collect();
                labels.insert(NAME_LABEL.into(), stated("name")?);
                self.labels.push((stated("name")?, labels.into()));
            }
            Some("LimitRange") => self.limit_ranges.push((
                stated("namespace")?,
                LimitRange::from(&from_value::<core::LimitRange>(&typed()?)?),
            )),
            Some("ResourceQuota") => {
                self.quotas.push((stated("namespace")?, Quota::declared(&from_value(&typed()?)?)));
            }
            _ => {}
        }
        Ok(())
    }

    /// The name and the rules of a job's namespace. A job that states none is in the first one given.
    pub fn of(&self, stated: &str) -> (String, Namespace) {
        fn names<T>(objects: &[(String, T)]) -> impl Iterator<Item = &str> {
            objects.iter().map(|(name, _)| name.as_str())
        }
        fn within<T: Clone>(objects: &[(String, T)], namespace: &str) -> Vec<T> {
            let applying = objects.iter().filter(|(name, _)| name.is_empty() || name == namespace);
            applying.map(|(_, object)| object.clone()).collect()
        }
        let mut given = [stated]
            .into_iter()
            .chain(names(&self.labels))
            .chain(names(&self.limit_ranges))
            .chain(names(&self.quotas));
        let name = given.find(|name| !name.is_empty()).unwrap_or("default");
        let namespace = Namespace {
            labels: within(&self.labels, name).pop(),
            limit_ranges: within(&self.limit_ranges, name),
            quotas: within(&self.quotas, name),
        };
        (name.into(), namespace)
    }
}
