//! Namespaces, LimitRanges, ResourceQuotas and Nodes in files, where they stand for the cluster's.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::manifest::lenient::{Text, from_value};
use crate::namespace::{Fact, Host, Labels, LimitRange, NAME_LABEL, Quota};

/// A fact, and the namespace that it is about.
pub type Stated = Result<Option<(String, Fact)>, String>;

pub fn labels(object: &Value) -> Stated {
    let name = metadata(object, "name")?;
    let stated: Option<BTreeMap<String, Text>> = from_value(&object["metadata"]["labels"])?;
    let mut labels: Labels =
        stated.into_iter().flatten().map(|(key, value)| (key, value.to_string())).collect();
    labels.insert(NAME_LABEL.into(), name.clone());
    Ok(Some((name, Fact::Labels(labels))))
}

pub fn limit_range(object: &Value) -> Stated {
    let range = LimitRange::from(&typed::<core::LimitRange>(object)?);
    Ok(Some((metadata(object, "namespace")?, Fact::LimitRange(range.into()))))
}

pub fn quota(object: &Value) -> Stated {
    let quota = Quota::declared(&typed(object)?);
    Ok(Some((metadata(object, "namespace")?, Fact::Quota(quota.into()))))
}

/// A node serves every namespace, once it has said what it offers.
pub fn node(object: &Value) -> Stated {
    Ok(Host::of(&typed(object)?).map(|node| (String::new(), Fact::Node(node.into()))))
}

fn metadata(object: &Value, field: &str) -> Result<String, String> {
    from_value::<Text>(&object["metadata"][field]).map(|text| text.to_string())
}

/// Kubernetes' own types take only strings for names, and people write `name: 2026`.
fn typed<T: DeserializeOwned>(object: &Value) -> Result<T, String> {
    let name = metadata(object, "name")?;
    from_value(
        &json!({"metadata": {"name": name}, "spec": object["spec"], "status": object["status"]}),
    )
}
