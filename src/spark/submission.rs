//! An application as it is submitted: settings and templates, before Spark has built any pod.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::container::{Site, SparkContainer};
use super::{Operator, Settings, Versions, keys};
use crate::amount::{Cpu, Memory};
use crate::manifest::{Container, Containers, EnvVar, PodManifest, Volume};
use crate::workload::{InputPart, Limit, Problems, Role, Sourced, Unreadable};

#[derive(Clone, Debug)]
pub struct Submission {
    pub settings: Settings,
    /// Of the Spark in the image.
    pub versions: Versions,
    pub operator: Option<Operator>,
    /// The driver is a Connect or Thrift server.
    pub is_daemon: bool,
    /// It is a file of defaults, over which each job lays its own settings.
    pub is_only_defaults: bool,
    pub language: Language,
    pub launch: Launch,
    /// The driver's pod has been built, whether or not it could be read.
    pub driver_exists: bool,
    pub driver: RoleInputs,
    pub executor: RoleInputs,
    pub problems: Problems,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    Jvm,
    Python,
    R,
}

/// Where the driver runs.
#[derive(Clone, Debug)]
pub enum Launch {
    /// In a pod that Spark will build.
    Cluster,
    /// In this pod, which Spark has built, and in the container at this index.
    Pod(Arc<PodManifest>, usize),
    /// In client mode, so not in a pod of Spark's.
    Client(Box<ClientContainer>),
    /// In client mode, in a container whose manifest is known.
    Hosted(Arc<HostContainer>),
}

/// A container that starts Spark itself.
#[derive(Debug)]
pub struct HostContainer {
    pub manifest: Arc<PodManifest>,
    pub index: usize,
    pub site: Site,
    /// The variables that its script sets first.
    pub exported: Vec<EnvVar>,
}

impl HostContainer {
    pub fn container(&self) -> SparkContainer<'_> {
        SparkContainer { manifest: &self.manifest, index: self.index, site: &self.site }
    }
}

/// The limits of the container that runs a client-mode driver, where they are known.
#[derive(Clone, Debug, Default)]
pub struct ClientContainer {
    pub cpu: Option<Sourced<Cpu>>,
    pub memory: Option<Sourced<Memory>>,
}

#[derive(Clone, Debug, Default)]
pub enum Template {
    #[default]
    None,
    Read(Arc<PodManifest>, Site),
    /// There is one, and it was not read. A problem says why.
    Unread,
}

/// What goes into one role's pod beside the settings.
#[derive(Clone, Debug, Default)]
pub struct RoleInputs {
    pub template: Template,
    pub additions: Option<Arc<OperatorAdditions>>,
}

/// What Kubeflow's webhook adds to a pod after Spark has built it.
#[derive(Clone, Debug)]
pub struct OperatorAdditions {
    /// `spec.driver` or `spec.executor`.
    pub path: String,
    /// Its `env` and `volumeMounts`.
    pub container: Container,
    pub volumes_path: String,
    pub volumes: Vec<Volume>,
    pub sidecars: Containers,
    pub priority_class: Option<String>,
    pub has_affinity: bool,
    pub memory_limit: Option<Limit<Memory>>,
}

impl Language {
    pub fn of_file(file: &str) -> Option<Self> {
        match file.rsplit_once('.').map_or(file, |(_, extension)| extension) {
            "py" | "pyspark-shell" => Some(Self::Python),
            "R" | "r" | "sparkr-shell" => Some(Self::R),
            _ => None,
        }
    }

    /// As spark-submit records it for the driver.
    pub fn of_settings(settings: &Settings) -> Self {
        match settings.text(keys::RESOURCE_TYPE) {
            Some("python") => Self::Python,
            Some("r") => Self::R,
            _ => Self::Jvm,
        }
    }
}

impl Submission {
    /// A cluster-mode job on the version that it states, if that can be trusted.
    pub fn new(settings: Settings, stated_version: Option<&str>) -> Self {
        let image = settings.text(keys::EXECUTOR_IMAGE).or(settings.text(keys::IMAGE));
        Self {
            versions: Versions::of(stated_version, image),
            operator: None,
            is_daemon: false,
            is_only_defaults: false,
            language: Language::of_settings(&settings),
            settings,
            launch: Launch::Cluster,
            driver_exists: false,
            driver: RoleInputs::default(),
            executor: RoleInputs::default(),
            problems: Problems::default(),
        }
    }

    /// Whether another version of Spark might give its pods other sizes.
    pub fn is_sized_by_version(&self) -> bool {
        let by_role =
            [&keys::DRIVER, &keys::EXECUTOR].map(|keys| [keys.overhead_factor, keys.min_overhead]);
        let mut keys =
            by_role.into_iter().flatten().chain([keys::OFF_HEAP_ENABLED, keys::RECOVERY_MODE]);
        keys.any(|key| self.settings.has(key))
    }

    /// The file from which a role's pod is built, if there is one.
    pub fn template_file(&self, role: Role) -> Option<&str> {
        self.settings.text(keys::of(role).template)
    }

    /// Gives a role the template that was read from its file, or the reason that it was not.
    pub fn set_template(&mut self, role: Role, template: Result<PodManifest, String>) {
        self.inputs_mut(role).template = match template {
            Ok(manifest) => Template::Read(Arc::new(manifest), Site::TemplateFile(role)),
            Err(why) => {
                self.problems.unreadable.push(Unreadable::new(InputPart::Template(role), why));
                Template::Unread
            }
        };
    }

    pub fn inputs(&self, role: Role) -> &RoleInputs {
        match role {
            Role::Driver => &self.driver,
            Role::Executor | Role::Worker => &self.executor,
        }
    }

    pub fn inputs_mut(&mut self, role: Role) -> &mut RoleInputs {
        match role {
            Role::Driver => &mut self.driver,
            Role::Executor | Role::Worker => &mut self.executor,
        }
    }
}
