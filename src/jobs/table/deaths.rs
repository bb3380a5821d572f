//! How a pod's death becomes a kill, at the size that the pod really had.

use std::sync::Arc;

use jiff::Timestamp;

use super::application::Application;
use super::row::PodRow;
use super::{Key, PodId, Table};
use crate::jobs::{Declared, JobName, Kill, Kills};
use crate::manifest::Metadata;
use crate::manifest::status::{Cause, Certainty, Death};
use crate::namespace::Held;
use crate::workload::{Pod, Role};

/// A death that this replica has just learned of.
#[derive(Clone, Copy)]
pub struct Died {
    /// With the limit that it really had.
    pub death: Death,
    /// `None` if the size that was declared for the pod is not known.
    pub kill: Option<Kill>,
    /// No executor of the job was known to have died at this size.
    pub is_new_size: bool,
}

/// A stored pod, and where it is filed.
#[derive(Clone, Copy)]
pub(super) struct Filed<'a> {
    pub application: Key,
    pub job: &'a JobName,
    pub metadata: &'a Metadata,
    pub pod: &'a Pod,
}

impl Table {
    pub(super) fn kills_in_force(
        &self,
        namespace: &str,
        job: &str,
        application: Option<&Application>,
        now: Timestamp,
    ) -> Kills {
        let standings = application.iter().flat_map(|it| &it.standings);
        let own = standings.filter_map(|it| it.kill.as_deref().copied());
        self.kills(namespace, job).as_deref().unwrap_or(Kills::NONE).in_force(own, now)
    }

    /// Whether the pod's job or its application has a kill, of any age.
    pub(super) fn has_kills(&self, filed: Filed) -> bool {
        let application = self.applications.get(&filed.application);
        self.kills(&filed.metadata.namespace, filed.job.as_str()).is_some()
            || application.is_some_and(|it| it.standings.iter().any(|it| it.kill.is_some()))
    }

    /// The pod as it was before any rescue, so that growth never compounds. A resize leaves no
    /// annotation, so then only its application tells. `None` if that has lost the size.
    pub(super) fn as_declared(&self, filed: Filed) -> Option<Pod> {
        let Filed { application, metadata, pod, .. } = filed;
        let limit = match metadata.rescued_from() {
            None if metadata.resized().is_some() && pod.role == Role::Executor => {
                Some(self.applications.get(&application)?.declared_limit(pod.profile)?)
            }
            annotated => annotated,
        };
        Some(pod.as_it_was(None, limit))
    }

    /// Notes how far an executor has grown. Its application keeps the kill that led to that.
    pub(super) fn note_growth(
        &mut self,
        filed: Filed,
        declared: &Arc<Pod>,
        now: Timestamp,
    ) -> Option<()> {
        let kills = self.kills(&filed.metadata.namespace, filed.job.as_str());
        let application = self.applications.get_mut(&filed.application)?;
        application.run.rescued |=
            filed.pod.memory.container().limit > declared.memory.container().limit;
        let group = application.group_mut(filed.pod.executor_profile()?)?;
        group.size = Held::by(declared);
        // Replacing it at every event would fragment the heap.
        group.declared.take_if(|known| known.amounts() != declared.amounts());
        group.declared.get_or_insert_with(|| declared.clone());
        let row = application.executors.get_mut(&PodId::of(&filed.metadata.uid))?;
        row.grown = row.held.minus(Held::by(declared));

        let size = Declared::of(declared)?;
        let standing = application.standing_mut(filed.pod.profile)?;
        if standing.kill.is_none() && filed.pod.memory.container().limit > Some(size.limit) {
            standing.add_kill(kills?.find(Cause::OomKilled, size)?);
            self.changed(filed.application, now);
        }
        Some(())
    }

    /// The pod's death, unless it has been counted. `before` is the row that it last had.
    pub(super) fn new_death(&self, filed: Filed, before: Option<PodRow>) -> Option<Death> {
        let death = *filed.pod.deaths.first()?;
        let counted_until = match before {
            Some(row) => row.died,
            None => self.applications.get(&filed.application).and_then(|it| it.counted_until),
        };
        (Some(death.at.unwrap_or_default()) > counted_until).then_some(death)
    }

    /// An executor's replacement may be reviewed within milliseconds, so its kill counts from now.
    /// A driver's is for the caller to add, once it has read the driver's settings.
    pub(super) fn add_death(
        &mut self,
        filed: Filed,
        mut death: Death,
        declared: Option<&Pod>,
        before: Option<PodRow>,
        now: Timestamp,
    ) -> Died {
        let Filed { application: key, job, metadata, pod } = filed;
        let (namespace, size) = (&*metadata.namespace, declared.and_then(Declared::of));
        let application = self.applications.get(&key).map(Box::as_ref);
        let shown = death.limit.or(pod.memory.binding_limit().map(|limit| limit.value));
        // Our last step was taken from the largest size that had been killed.
        let before_last_step = size.filter(|_| death.may_predate_resize).map(|size| {
            let kills = self.kills_in_force(namespace, job.as_str(), application, now);
            kills.find(Cause::OomKilled, size).map_or(size.limit, |kill| kill.limit)
        });
        // A starved kubelet may resize a container that has died, and report it as running.
        let ended_first = death
            .at
            .is_some_and(|at| metadata.created() <= Some(at) && Some(at) < metadata.resized());
        death.limit = match before.and_then(|it| it.ran_at) {
            Some(ran_at) if !ended_first => Some(ran_at),
            ran_at => [ran_at, shown, before_last_step].into_iter().flatten().min(),
        };

        // A node's clock may be ahead.
        let at = death.at.or(metadata.created()).map_or(now, |at| at.min(now));
        let fleet = application.map(|it| it.fleet(pod.executor_profile())).unwrap_or_default();
        let kill = size.zip(death.limit).map(|(size, limit)| {
            let probable = death.certainty != Certainty::Reported;
            Kill { probable, ..Kill::new(death.cause, size, limit, at).among(fleet) }
        });
        let of_executor = kill.filter(|_| pod.role == Role::Executor);
        self.count_death(key, death, of_executor, now);
        let is_new_size = of_executor
            .filter(|kill| !kill.probable)
            .is_some_and(|kill| self.add_kills(namespace, job.as_str(), &kill.into(), now));
        Died { death, kill, is_new_size }
    }

    pub(super) fn count_eviction(&mut self, key: Key, now: Timestamp) {
        let Some(application) = self.applications.get_mut(&key) else { return };
        application.count(|it| &mut it.evictions);
        if application.run.evictions == 1 { self.changed(key, now) } else { self.grew(key, now) }
    }

    fn count_death(&mut self, key: Key, death: Death, kill: Option<Kill>, now: Timestamp) {
        let Some(application) = self.applications.get_mut(&key) else { return };
        let mut is_urgent = application.run.last_death.is_none();
        application.run.last_death =
            application.run.last_death.max(Some(death.at.unwrap_or_default()));
        if death.cause == Cause::OomKilled {
            application.count(|it| &mut it.oom_kills);
            if let Some(kill) = kill
                && let Some(standing) =
                    kill.declared.profile.and_then(|it| application.standing_mut(it))
            {
                is_urgent |= standing.add_kill(&kill);
            }
        } else {
            application.count(|it| &mut it.heap_failures);
        }
        if is_urgent { self.changed(key, now) } else { self.grew(key, now) }
    }
}
