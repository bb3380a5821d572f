//! A pod that died or was evicted becomes a note in its job's record, a log line and an Event.

use std::hash::{Hash, Hasher};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::time::timeout;
use tracing::info;

use super::queue::Next;
use super::{Controller, EventTarget, Work, off_the_runtime, this_second};
use crate::checks::EVICTED;
use crate::cluster::PatientLookup;
use crate::decision::judge;
use crate::decision::rescue::{self, Cap, Growth};
use crate::entrances::{Lookup, Subject, gate};
use crate::jobs::{Address, Declared, Died, Kill, Placed, Recalled};
use crate::manifest::status::{Cause, Certainty};
use crate::manifest::{Metadata, PodManifest};
use crate::namespace::Namespace;
use crate::spark::{Submission, spark_container};
use crate::workload::{Pod, Role};

/// A new replica lists pods that died long ago. One that the record knows is not announced again.
const NEWS: SignedDuration = SignedDuration::from_mins(10);
/// For reading a dead driver's settings.
const DEADLINE: Duration = Duration::from_secs(2);

pub struct Loss {
    address: Address,
    metadata: Metadata,
    /// A driver in cluster mode shows its heap only in this ConfigMap.
    settings: Option<String>,
    /// One that died is at its declared size.
    pod: Pod,
    /// `None` if it was evicted.
    died: Option<Died>,
    in_list: bool,
}

impl Controller {
    pub(super) fn note_losses(
        &self,
        manifest: &PodManifest,
        pod: &Pod,
        placed: &Placed,
        in_list: bool,
    ) {
        let explain = |pod: Pod, died| {
            let (metadata, container) =
                (manifest.metadata.0.clone(), manifest.spec.containers.get(pod.container));
            let has_settings = container.is_some_and(spark_container::is_cluster_mode);
            let settings =
                gate::settings_config_map(manifest).filter(|_| has_settings).map(String::from);
            let address = Address::of(&metadata.namespace, &metadata, &placed.job);
            self.queue.add(Work::Explain(
                Loss { address, metadata, settings, pod, died, in_list }.into(),
            ));
        };
        if pod.eviction.is_some() {
            explain(pod.clone(), None);
        }
        if let Some(died) = placed.died {
            let declared = placed.declared.as_deref().unwrap_or(pod).clone();
            explain(Pod { deaths: vec![died.death], ..declared }, Some(died));
        }
    }

    pub(super) async fn explain(&self, loss: &Loss) -> Next {
        match loss.died {
            _ if !self.is_in_scope(&loss.address.namespace) => {}
            Some(died) => self.explain_death(loss, died).await,
            None => self.explain_eviction(loss),
        }
        Next::Done
    }

    fn explain_eviction(&self, Loss { address, pod, in_list, .. }: &Loss) {
        let is_news = self.table().has_finding(address.identity(), EVICTED.id) == Some(false);
        // A new replica lists pods that were evicted long ago.
        if *in_list && !is_news {
            return;
        }
        let fleet = self.table().fleet(address.identity(), pod.executor_profile());
        let recalled = Recalled { fleet, ..Recalled::nothing(address.job.clone()) };
        let pod = Subject::Pod(pod.clone().into());
        let decision = self.in_circumstances(&address.namespace, &recalled, |it| judge(&pod, it));
        if let Some(ruling) = decision.reported(EVICTED.id) {
            self.warn(address, &decision, ruling, is_news);
        }
    }

    async fn explain_death(&self, loss: &Loss, Died { death, kill, is_new_size }: Died) {
        let (Loss { address, metadata, .. }, mut pod) = (loss, loss.pod.clone());
        let Address { namespace, application, job, .. } = address;
        if let Some(Pod { heap, off_heap, sizing, .. }) = self.as_submitted(loss).await {
            pod = Pod { heap, off_heap, sizing, ..pod };
        }
        let (check, now, mut adds_a_size) = (death.cause.check(), this_second(), is_new_size);
        if let (Role::Driver, Certainty::Reported) = (pod.role, death.certainty)
            && let Some((kill, declared)) = kill.zip(Declared::of(&pod))
        {
            let kill = Kill { declared, ..kill }.into();
            adds_a_size = self.table_mut().add_kills(namespace, job.as_str(), &kill, now);
        }
        let at = death.at.or(metadata.created()).unwrap_or(now);
        if !adds_a_size && now.duration_since(at) > NEWS {
            return;
        }

        let recalled = self.recall(address.identity(), job.clone(), pod.executor_profile());
        let subject = Subject::Pod(pod.clone().into());
        let decision = self.in_circumstances(namespace, &recalled, |it| judge(&subject, it));
        if let Some(ruling) = decision.reported(check) {
            let (job, name, detail) = (job.as_str(), &*metadata.name, decision.explain([ruling]));
            info!(check, namespace, job, application, name, detail, "a pod ran out of memory");
            let has_finding = self.table().has_finding(address.identity(), check);
            self.warn(
                address,
                &decision,
                ruling,
                has_finding.is_some_and(|has| !has || is_new_size),
            );
        }
        if death.cause == Cause::OomKilled
            && let Some(Growth { to, cap: Some(cap), .. }) =
                self.in_circumstances(namespace, &recalled, |it| rescue::replacement(&pod, it))
        {
            let outlook = format!("New {}s get no more than {to}", pod.role);
            self.report_cap(&EventTarget::at(address), &outlook, &cap);
        }
        self.metrics.kill(check, pod.role);
    }

    /// A driver, as its settings describe it.
    async fn as_submitted(&self, Loss { metadata, settings, .. }: &Loss) -> Option<Pod> {
        let lookup = PatientLookup { client: &self.client, namespace: &metadata.namespace };
        let config_map =
            timeout(DEADLINE, lookup.config_map(settings.as_ref()?)).await.ok()?.ok()?;
        let (properties, version) =
            (config_map.data.0.properties?, metadata.labels.spark_version.clone());
        off_the_runtime(move || {
            let submission = Submission::new(gate::parse(&properties).ok()?, version.as_deref());
            let forecast =
                submission.forecast(submission.versions.likeliest(), &Namespace::default());
            forecast.pods.into_iter().find(|pod| pod.role == Role::Driver)
        })
        .await
    }

    pub(super) fn report_cap(&self, target: &EventTarget, outlook: &str, cap: &Cap) {
        self.metrics.cap(cap);
        let check = Cause::OomKilled.check();
        self.events
            .post(target, check, "Capped", || format!("[{check}] {outlook}, because {cap}."));
    }
}

impl Loss {
    fn key(&self) -> (&str, bool, Option<Timestamp>) {
        (&self.metadata.uid, self.died.is_some(), self.died.and_then(|died| died.death.at))
    }
}

impl PartialEq for Loss {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Loss {}

impl Hash for Loss {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
