//! The ConfigMaps in which Spark keeps a driver's settings and its executors' template.

use serde::Deserialize;

use super::Metadata;
use super::lenient::{Nullable, Text};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ConfigMapManifest {
    pub metadata: Nullable<Metadata>,
    pub data: Nullable<ConfigMapData>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ConfigMapData {
    #[serde(rename = "spark.properties")]
    pub properties: Option<Text>,
    #[serde(rename = "podspec-configmap-key")]
    pub template: Option<Text>,
}
