//! The watch of drivers and executors. Each pod is summed up and dropped.

use std::sync::Arc;

use k8s_openapi::api::core::v1 as core;
use kube::api::ApiResource;
use kube::runtime::watcher::Event;
use kube::{Api, Client};
use tokio::sync::oneshot;

use super::raw::Raw;
use super::{Jobs, this_second};
use crate::cluster::{Reads, Watch};
use crate::entrances::pod;
use crate::jobs::{Placed, SeenPod};
use crate::manifest::PodManifest;
use crate::manifest::status::Cause;
use crate::spark::spark_container;
use crate::workload::{Amounts, Pod};

pub const RESOURCE: &str = "pods";

pub enum Observation<'a> {
    ListBegins,
    Pod(&'a Sighting<'a>),
    /// Any pod that was not seen since the list began has gone.
    ListEnds,
}

pub struct Sighting<'a> {
    pub namespace: &'a str,
    pub job: &'a str,
    pub application: &'a str,
    pub manifest: &'a PodManifest,
    /// `None` if it has no Spark container.
    pub pod: Option<&'a Pod>,
    /// For an executor, what its precedent was given: its size after repairs, before any rescue.
    pub declared: Option<Amounts>,
    /// Whether any part of its application is known to have been reviewed.
    pub judged: bool,
    pub deleted: bool,
}

pub fn watch(
    client: &Client,
    reads: &Reads,
    jobs: Arc<Jobs>,
    mut observer: impl FnMut(&Arc<Jobs>, Observation) + Send + 'static,
) -> oneshot::Receiver<()> {
    let api = Api::<Raw>::all_with(client.clone(), &ApiResource::erase::<core::Pod>(&()));
    let labels = Some("spark-role in (driver,executor)");
    Watch { labels, ..Watch::all(RESOURCE, api) }.start(reads, move |event| {
        let mut observe = |observation: Observation| observer(&jobs, observation);
        match event {
            Event::Init => {
                jobs.write().begin_pods();
                observe(Observation::ListBegins);
            }
            Event::InitApply(pod) | Event::Apply(pod) => see(&jobs, &pod, false, observe),
            Event::Delete(pod) => see(&jobs, &pod, true, observe),
            Event::InitDone => {
                jobs.write().end_pods(this_second());
                observe(Observation::ListEnds);
            }
        }
    })
}

fn see(jobs: &Jobs, raw: &Raw, deleted: bool, observe: impl FnOnce(Observation)) {
    // A pod that is past the manifest's limits was reported when it was reviewed.
    let Ok(manifest) = raw.parse::<PodManifest>() else {
        return;
    };
    let (metadata, pod) = (&manifest.metadata, pod::read_without_scripts(&manifest));
    let container = spark_container::of(&manifest);
    let death = container.and_then(|container| manifest.status.death(&container.name));
    let seen = SeenPod {
        metadata,
        pod: pod.as_ref(),
        ended: deleted || manifest.status.has_ended(),
        oom_killed: death.is_some_and(|death| death.cause == Cause::OomKilled),
    };
    let Placed { job, precedent, judged } = jobs.write().saw(&seen, this_second());
    observe(Observation::Pod(&Sighting {
        namespace: &metadata.namespace,
        job: job.as_str(),
        application: metadata.application(),
        manifest: &manifest,
        pod: pod.as_ref(),
        declared: precedent.map(|precedent| precedent.given),
        judged,
        deleted,
    }));
}
