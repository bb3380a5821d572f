//! What surrounds Spark's own sizing: the template before it, and an operator and the namespace after.

use std::sync::{Arc, LazyLock};

use crate::amount::{Amount, Cpu};
use crate::manifest::placement::{TASK_GROUP, TASK_GROUPS};
use crate::manifest::{EnvVar, PodManifest};
use crate::namespace::Namespace;
use crate::spark::container::{self, Site, SparkContainer};
use crate::spark::env::{Budget, Env};
use crate::spark::keys::{self, LOCAL_DIR_PREFIX};
use crate::spark::submission::OperatorAdditions;
use crate::spark::{Launch, Submission, Template, values};
use crate::text;
use crate::workload::{
    Carrier, Limit, Origin, Place, Pod, Role, Sourced, Stage, TemplateLimit, Tmpfs,
};

static NO_TEMPLATE: LazyLock<PodManifest> = LazyLock::new(PodManifest::default);

pub struct PodBuilder<'a> {
    submission: &'a Submission,
    role: Role,
    stage: Stage,
    /// The template's Spark container, or the driver pod's. `None` if the template was not read.
    base: Option<SparkContainer<'a>>,
    /// The container's variables in order: the base's, Spark's own, the settings', the operator's.
    vars: Vec<EnvVar>,
    /// Where in `vars` those of the settings start, and those of the operator.
    settings_start: usize,
    additions_start: usize,
}

impl<'a> PodBuilder<'a> {
    /// `own_vars` are those that Spark sets, where their values are known.
    pub fn new(
        submission: &'a Submission,
        role: Role,
        own_vars: &[(&str, Option<String>)],
    ) -> Self {
        let (settings, keys, inputs) =
            (&submission.settings, keys::of(role), submission.inputs(role));
        let (stage, base) = match (&submission.launch, &inputs.template) {
            (Launch::Client(_) | Launch::Hosted(_), _) if role == Role::Driver => {
                (Stage::NoPod, None)
            }
            (&Launch::Pod(ref manifest, index), _) if role == Role::Driver => {
                (Stage::Actual, Some(SparkContainer { manifest, index, site: &Site::Pod }))
            }
            (_, Template::Unread) => (Stage::Forecast, None),
            (_, Template::None) => (
                Stage::Forecast,
                Some(SparkContainer { manifest: &NO_TEMPLATE, index: 0, site: &Site::Pod }),
            ),
            (_, Template::Read(manifest, site)) => {
                let name = settings.text(keys.template_container);
                let named = name.and_then(|name| manifest.container_named(name));
                (
                    Stage::Forecast,
                    Some(SparkContainer { manifest, index: named.unwrap_or(0), site }),
                )
            }
        };

        let mut vars =
            base.and_then(SparkContainer::get).map_or_else(Vec::new, |base| base.env.to_vec());
        vars.extend(own_vars.iter().map(|(name, value)| EnvVar::new(name, value.as_deref())));
        let settings_start = vars.len();
        if stage == Stage::Forecast {
            let value = |name| settings.text(&[keys.env_prefix, name].concat());
            vars.extend(
                settings.keys_under(keys.env_prefix).map(|name| EnvVar::new(name, value(name))),
            );
            vars.extend(
                settings.keys_under(keys.secret_env_prefix).map(|name| EnvVar::new(name, None)),
            );
        }
        let additions_start = vars.len();
        vars.extend(inputs.additions.iter().flat_map(|added| added.container.env.iter().cloned()));
        Self { submission, role, stage, base, vars, settings_start, additions_start }
    }

    /// The pod before Spark sizes it.
    pub fn pod(&self) -> Pod {
        let Some(base) = self.base else {
            return Pod::new(self.role, self.stage);
        };
        let mut pod = base.read(self.role, self.stage);
        if let (Stage::Forecast, Limit::Set(limit)) = (self.stage, &pod.memory.limit)
            && limit.value.units() > 0
        {
            let generated = self.has_generated_template();
            pod.template_limit = Some(TemplateLimit { limit: limit.clone(), generated });
        }
        pod
    }

    /// The CPU request that a person wrote in the template.
    pub fn template_cpu_request(&self) -> Option<Sourced<Cpu>> {
        if self.stage != Stage::Forecast || self.has_generated_template() {
            return None;
        }
        self.base?.stated_request()
    }

    /// Stackable generates its templates, and means settings to override them.
    fn has_generated_template(&self) -> bool {
        let driver = match &self.submission.launch {
            Launch::Pod(driver, _) => Some(&**driver),
            _ => None,
        };
        let mut manifests = driver.into_iter().chain(self.base.map(|base| base.manifest));
        manifests.any(|manifest| manifest.metadata.is_stackable())
    }

    /// Whether something after Spark's own variable of this name replaces it.
    pub fn overrides(&self, name: &str) -> bool {
        self.vars[self.settings_start..].iter().any(|var| &*var.name == name)
    }

    pub fn with_env<T>(&self, budget: &Budget, read: impl FnOnce(&Env) -> T) -> T {
        let (settings, keys) = (&self.submission.settings, keys::of(self.role));
        let origin = |name: &'static str, index: usize| {
            let setting = [keys.env_prefix, name].concat();
            let place = match (self.additions(), self.base) {
                (Some(added), _) if index >= self.additions_start => {
                    Place::Field(format!("{}.env[{name}]", added.path).into())
                }
                (_, Some(base)) if index < self.settings_start && !settings.has(&setting) => {
                    base.site.container_field(base.index, format!("env[{name}]"))
                }
                _ => settings.place(&setting),
            };
            let mut origin = Origin::at(place).carried_by(Carrier::Env(name));
            // The setting beats this variable, and sizes the pod as well.
            if name == keys::DRIVER_MEMORY_VAR {
                origin.override_at(settings.place(keys.memory));
            }
            origin
        };
        let container_name = self.base.and_then(SparkContainer::get).map_or("", |base| &base.name);
        // Spark adds variables of its own that are not listed here.
        read(&Env { vars: &self.vars, container_name, open: true, origin: &origin, budget })
    }

    /// Adds what comes after Spark's sizing.
    pub fn finish(&self, pod: &mut Pod, namespace: &Namespace) {
        if self.stage == Stage::Actual {
            return self.name_spark_volumes(pod);
        }
        self.add_spark_volumes(pod);
        self.add_gang(pod);
        match self.additions() {
            Some(added) => add(pod, added),
            None => pod.memory_limit_in_doubt = self.submission.settings.has(keys::KUBEFLOW_LABEL),
        }
        pod.launched_by_kubeflow = pod.memory_limit_in_doubt || self.additions().is_some();
        namespace.apply_defaults(pod);
    }

    fn additions(&self) -> Option<&'a OperatorAdditions> {
        self.submission.inputs(self.role).additions.as_deref()
    }

    fn add_gang(&self, pod: &mut Pod) {
        let (settings, prefix) = (&self.submission.settings, keys::of(self.role).annotation_prefix);
        let [group, groups] = [TASK_GROUP, TASK_GROUPS]
            .map(|name| settings.text(&[prefix, name].concat()).unwrap_or_default());
        Arc::make_mut(&mut pod.placement).join_gang(group, groups);
    }

    fn add_spark_volumes(&self, pod: &mut Pod) {
        let (settings, prefix) = (&self.submission.settings, keys::of(self.role).volume_prefix);
        // KIND.NAME.mount.path
        let mounts = settings
            .keys_under(prefix)
            .filter_map(|key| key.strip_suffix(".mount.path")?.split_once('.'));
        let mounts: Vec<(&str, &str)> = mounts.collect();
        for &(kind, name) in &mounts {
            let option = |option| format!("{prefix}{kind}.{name}.options.{option}");
            if kind == "emptyDir" && settings.text(&option("medium")) == Some("Memory") {
                let size = settings.text(&option("sizeLimit")).and_then(container::tmpfs_size);
                let size_place = settings.place(&option("sizeLimit"));
                pod.tmpfs.push(Tmpfs {
                    name: text::name(name).into_owned(),
                    size,
                    size_place,
                    switch_off: None,
                });
            }
        }

        // Spark makes a scratch volume only if the job brings none.
        let containers = self
            .base
            .and_then(SparkContainer::get)
            .into_iter()
            .chain(self.additions().map(|added| &added.container));
        let mounted = containers
            .flat_map(|container| container.volume_mounts.iter().map(|mount| &*mount.name));
        let has_scratch = mounted
            .chain(mounts.iter().map(|&(_, name)| name))
            .any(|name| name.starts_with(LOCAL_DIR_PREFIX));
        let in_memory =
            settings.read(keys::TMPFS, &mut pod.problems, values::boolean).value_or(false);
        if in_memory == Some(true) && !has_scratch {
            let place = settings.place(keys::TMPFS);
            let name = format!("{LOCAL_DIR_PREFIX}1");
            pod.tmpfs.push(Tmpfs {
                name,
                size: None,
                switch_off: Some(place.set("false")),
                size_place: place,
            });
        }
    }

    /// Points a built pod's volumes back at the settings that made them.
    fn name_spark_volumes(&self, pod: &mut Pod) {
        let (settings, prefix) = (&self.submission.settings, keys::of(self.role).volume_prefix);
        for volume in &mut pod.tmpfs {
            let key = |rest| format!("{prefix}emptyDir.{}.{rest}", volume.name);
            if settings.has(&key("mount.path")) {
                volume.size_place = settings.place(&key("options.sizeLimit"));
            } else if volume.name.starts_with(LOCAL_DIR_PREFIX) && settings.has(keys::TMPFS) {
                volume.switch_off = Some(settings.place(keys::TMPFS).set("false"));
            }
        }
    }
}

fn add(pod: &mut Pod, added: &OperatorAdditions) {
    let size_place = |name: &str| {
        Place::Field(format!("{}[{name}].emptyDir.sizeLimit", added.volumes_path).into())
    };
    pod.tmpfs.extend(container::tmpfs(&added.container, &added.volumes, size_place));
    for sidecar in added.sidecars.iter() {
        pod.cpu.neighbours.push(container::neighbour(sidecar, true));
        pod.memory.neighbours.push(container::neighbour(sidecar, true));
    }
    if added.priority_class.is_some() {
        pod.quota_traits.priority_class.clone_from(&added.priority_class);
    }
    if added.has_affinity {
        pod.quota_traits.has_affinity = None;
    }
    if let Some(limit) = &added.memory_limit {
        if let Some(sizing) = &mut pod.sizing {
            sizing.sets_limit = false;
        }
        pod.memory.limit = limit.clone();
    }
}
