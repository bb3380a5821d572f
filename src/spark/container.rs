//! What a pod or a pod template gives its Spark container.

use std::borrow::Cow;
use std::collections::HashSet;

use super::env::{Budget, Env};
use crate::amount::{Amount, Cpu, Memory};
use crate::manifest::{Container, EnvVar, PodManifest, Resources, Volume};
use crate::text;
use crate::workload::{
    Allowance, Carrier, InputPart, Invalid, Limit, Neighbour, Origin, Pair, Place, Pod, Problems,
    QuotaTraits, Role, Source, Sourced, Stage, Tmpfs, Unreadable,
};

/// Where a manifest is written, for naming its fields.
#[derive(Clone, Debug)]
pub enum Site {
    Pod,
    TemplateFile(Role),
    /// A template at this path in another object.
    Field(String),
    /// A lone container at this path.
    Container(String),
}

impl Site {
    pub fn container_field(&self, index: usize, field: impl Into<Cow<'static, str>>) -> Place {
        let field = field.into();
        match self {
            Self::Field(_) => self.pod_field(format!("spec.containers[{index}].{field}")),
            Self::Pod | Self::TemplateFile(_) | Self::Container(_) => self.pod_field(field),
        }
    }

    pub fn part(&self) -> InputPart {
        match self {
            Self::Pod => InputPart::Whole("the pod"),
            Self::TemplateFile(role) => InputPart::Template(*role),
            Self::Field(path) | Self::Container(path) => Place::Field(path.clone().into()).into(),
        }
    }

    pub fn pod_field(&self, field: impl Into<Cow<'static, str>>) -> Place {
        let field = field.into();
        match self {
            Self::Pod => Place::Field(field),
            Self::TemplateFile(role) => Place::Template(*role, field),
            Self::Field(path) | Self::Container(path) => {
                Place::Field(format!("{path}.{field}").into())
            }
        }
    }
}

/// The Spark container of a manifest. A template may have no containers at all.
#[derive(Clone, Copy)]
pub struct SparkContainer<'a> {
    pub manifest: &'a PodManifest,
    pub index: usize,
    pub site: &'a Site,
}

impl<'a> SparkContainer<'a> {
    pub fn get(self) -> Option<&'a Container> {
        self.manifest.spec.containers.get(self.index)
    }

    /// Everything but what runs inside: its resources, its volumes and its place among quotas.
    pub fn read(self, role: Role, stage: Stage) -> Pod {
        self.read_as(role, stage, stage == Stage::Actual)
    }

    /// `is_sent`: the API server gets the manifest as it is, and not what Spark makes of it.
    fn read_as(self, role: Role, stage: Stage, is_sent: bool) -> Pod {
        let spec = &self.manifest.spec;
        let mut pod = Pod { container: self.index, ..Pod::new(role, stage) };
        if let Some(limit) = self.manifest.exceeded_limit() {
            pod.problems.unreadable.push(Unreadable::over_limit(self.site.part(), limit));
        }
        pod.cpu = self.allowance(is_sent, &mut pod.problems);
        pod.memory = self.allowance(is_sent, &mut pod.problems);
        if is_sent {
            pod.problems
                .invalid
                .extend(self.invalid_elsewhere::<Cpu>().chain(self.invalid_elsewhere::<Memory>()));
        }
        pod.deaths.extend(self.get().and_then(|container| self.manifest.death(container)));
        pod.eviction = self.get().and_then(|it| self.manifest.eviction(it)).map(Box::new);
        let place =
            |name: &str| self.site.pod_field(format!("spec.volumes[{name}].emptyDir.sizeLimit"));
        pod.tmpfs =
            self.get().map_or_else(Vec::new, |container| tmpfs(container, &spec.volumes, place));
        pod.placement = self.manifest.placement().into();
        let class = spec.priority_class_name.as_deref().map(str::to_owned);
        pod.quota_traits = QuotaTraits {
            terminating: Some(spec.active_deadline_seconds.is_some()),
            // The cluster's default class, if it has one, is given to a pod only as it is created.
            priority_class: class.or_else(|| (stage == Stage::Actual).then(String::new)),
            has_affinity: Some(
                spec.affinity.pod_affinity.or(spec.affinity.pod_anti_affinity).is_some(),
            ),
        };
        pod
    }

    /// As [`Self::read`], for a container that Spark does not build and the webhook may never see.
    pub fn read_unbuilt(self, role: Role) -> Pod {
        let is_stored = matches!(self.site, Site::Pod) && !self.manifest.metadata.uid.is_empty();
        let mut pod =
            self.read_as(role, if is_stored { Stage::Actual } else { Stage::Forecast }, true);
        pod.hands_off = true;
        pod
    }

    /// The variables of a container that Spark did not build, under those that its script `exported`.
    pub fn with_env<T>(
        self,
        exported: &[EnvVar],
        budget: &Budget,
        read: impl FnOnce(&Env) -> T,
    ) -> T {
        let none = Container::default();
        let container = self.get().unwrap_or(&none);
        let origin = |name: &'static str, index: usize| match self.site {
            _ if index >= container.env.len() => Origin::at(Place::Env(name)),
            Site::Pod => Origin::at(Place::Env(name)).carried_by(Carrier::Env(name)),
            site => Origin::at(site.container_field(self.index, format!("env[{name}]"))),
        };
        let vars: Cow<[EnvVar]> = match exported {
            [] => container.env.as_slice().into(),
            _ => [container.env.as_slice(), exported].concat().into(),
        };
        read(&Env { vars: &vars, ..Env::of(container, &origin, budget) })
    }

    /// The request as it is written, which a limit alone does not give.
    pub fn stated_request<A: Amount>(self) -> Option<Sourced<A>> {
        let request = pair(self.get()?.resources.as_ref()).request?;
        Some(Origin::at(self.site.container_field(self.index, A::REQUEST_FIELD)).of(request))
    }

    /// The API server rejects a pod for a bad quantity in any other container too.
    fn invalid_elsewhere<A: Amount>(self) -> impl Iterator<Item = Invalid> {
        let (spec, mut problems) = (&self.manifest.spec, Problems::default());
        for (list, containers) in
            [("containers", &spec.containers), ("initContainers", &spec.init_containers)]
        {
            for (index, other) in containers.iter().enumerate() {
                let is_own = list == "containers" && index == self.index;
                let Some(stated) = other.resources.as_ref().filter(|_| !is_own) else { continue };
                for (field, text) in [
                    (A::REQUEST_FIELD, stated.request(A::KEY)),
                    (A::LIMIT_FIELD, stated.limit(A::KEY)),
                ] {
                    if let Some(text) = text.filter(|text| A::from_quantity(text).is_none()) {
                        let place = self.site.pod_field(format!("spec.{list}[{index}].{field}"));
                        problems.quantity::<A>(place, text, true);
                    }
                }
            }
        }
        problems.invalid.into_iter()
    }

    fn allowance<A: Amount>(self, is_sent: bool, problems: &mut Problems) -> Allowance<A> {
        let spec = &self.manifest.spec;
        let own = self.get().and_then(|container| container.resources.as_ref());
        let field = |path: &'static str| self.site.container_field(self.index, path);
        let mut quantity = |path, text: &str| problems.quantity(field(path), text, is_sent);
        let limit =
            own.and_then(|own| own.limit(A::KEY)).map(|text| quantity(A::LIMIT_FIELD, text));
        let request =
            own.and_then(|own| own.request(A::KEY)).map(|text| quantity(A::REQUEST_FIELD, text));
        // The API server makes a missing request equal to the limit.
        let request = request.or(limit).flatten();
        let limit = match limit {
            None => Limit::Absent(field(A::LIMIT_FIELD)),
            Some(Some(limit)) => {
                Limit::Set(self.limit_origin::<A>(field(A::LIMIT_FIELD)).of(limit))
            }
            Some(None) => Limit::Unknown,
        };
        let of_pod = pair::<A>(spec.resources.as_ref());
        let pod_origin =
            || Origin::at(self.site.pod_field(format!("spec.resources.limits.{}", A::KEY)));
        let others = spec.containers.iter().enumerate().filter(|&(index, _)| index != self.index);
        let init = spec
            .init_containers
            .iter()
            .map(|init| neighbour(init, &*init.restart_policy == "Always"));
        Allowance {
            request: request.map(|request| Origin::at(field(A::REQUEST_FIELD)).of(request)),
            limit,
            pod_request: of_pod.request,
            pod_limit: of_pod.limit.map(|limit| pod_origin().of(limit)),
            neighbours: others.map(|(_, other)| neighbour(other, true)).chain(init).collect(),
        }
    }

    fn limit_origin<A: Amount>(self, place: Place) -> Origin {
        let annotation =
            self.manifest.metadata.annotations.as_ref().map_or("", |all| &all.limit_ranger);
        let name = self.get().map_or("", |container| &container.name);
        // "LimitRanger plugin set: cpu request for container a; cpu, memory limit for container a"
        let mut defaulted = annotation
            .split_terminator(';')
            .filter_map(|part| part.split_once(" limit for container "));
        if defaulted.any(|(resources, container)| container == name && resources.contains(A::KEY)) {
            return Origin::new(Source::LimitRange(None), place);
        }
        Origin::at(place)
    }
}

pub fn neighbour<A: Amount>(container: &Container, runs_alongside: bool) -> Neighbour<A> {
    let Pair { request, limit } = pair(container.resources.as_ref());
    Neighbour { amounts: Pair { request: request.or(limit), limit }, runs_alongside }
}

fn pair<A: Amount>(resources: Option<&Resources>) -> Pair<A> {
    Pair {
        request: resources.and_then(|resources| A::from_quantity(resources.request(A::KEY)?)),
        limit: resources.and_then(|resources| A::from_quantity(resources.limit(A::KEY)?)),
    }
}

/// The memory-backed `volumes` that `container` mounts.
pub fn tmpfs(
    container: &Container,
    volumes: &[Volume],
    size_place: impl Fn(&str) -> Place,
) -> Vec<Tmpfs> {
    let in_memory = volumes.iter().filter_map(|volume| {
        let size = &volume.empty_dir.as_ref().filter(|dir| &*dir.medium == "Memory")?.size_limit;
        Some((&*volume.name, &**size))
    });
    let in_memory: Vec<(&str, &str)> = in_memory.collect();
    if in_memory.is_empty() {
        return Vec::new();
    }
    let mounted: HashSet<&str> = container.volume_mounts.iter().map(|mount| &*mount.name).collect();
    let in_use = in_memory.into_iter().filter(|(name, _)| mounted.contains(name));
    in_use
        .map(|(name, size)| {
            let name = text::name(name).into_owned();
            Tmpfs { size: tmpfs_size(size), size_place: size_place(&name), name, switch_off: None }
        })
        .collect()
}

/// Kubernetes takes a size limit of zero to mean none.
pub fn tmpfs_size(text: &str) -> Option<Memory> {
    Memory::from_quantity(text).filter(|size| size.units() > 0)
}
