//! A client-mode application and its cap: one warning, and held executors let go as room appears.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use kube::api::{Patch, PatchParams};
use kube::core::Request;
use serde_json::json;
use tracing::warn;

use super::queue::Next;
use super::{Controller, EventTarget, REQUEST_DEADLINE, this_second};
use crate::checks::APPLICATION_TOO_LARGE as CHECK;
use crate::cluster::{Failure, path, within};
use crate::decision::{enforced_cap, judge_crowd};
use crate::jobs::{Address, HeldPod, Key, Notebook, Recalled};
use crate::manifest::CAP_GATE;
use crate::{policy, text};

/// While executors are held. Room may come from a pod's end, a policy, a label or an exemption.
pub const PERIOD: Duration = Duration::from_millis(500);
const IN_FLIGHT: usize = 8;

impl Controller {
    pub(super) async fn keep_cap(&self, key: Key) -> Next {
        // Until then, every cap would seem to have gone.
        self.reads.listed(policy::PLURAL).await;
        let Some(Notebook { address, crowd }) = self.table().notebook(key) else {
            return Next::Done;
        };
        let (Address { namespace, job, .. }, target) = (&address, EventTarget::at(&address));
        let is_in_scope = self.is_in_scope(namespace);
        let (cap, decision) =
            self.in_circumstances(namespace, &Recalled::nothing(job.clone()), |it| {
                (
                    enforced_cap(it).filter(|_| self.settings.hold_executors && is_in_scope),
                    judge_crowd(crowd, it),
                )
            });
        if let Some(breach) = decision.reported(CHECK.id).filter(|it| it.finding.policy.is_some())
            && is_in_scope
            && self.table().has_finding(address.identity(), CHECK.id) != Some(true)
        {
            self.warn(&address, &decision, breach, true);
        }

        let due = self.table().liftable(key, cap, this_second());
        let lifts = stream::iter(due).map(Ok).try_for_each_concurrent(IN_FLIGHT, async |pod| {
            self.lift(namespace, &pod).await.map(|()| self.table_mut().lifted(key, &pod))
        });
        match lifts.await {
            Ok(()) if crowd.held.executors > 0 => Next::After(PERIOD),
            Ok(()) => Next::Done,
            Err(Failure { cause: error, .. }) => {
                self.events.post(&target, CHECK.id, "NotLifted", || {
                    warn!(
                        namespace,
                        job = &*text::name(job.as_str()),
                        error,
                        "cannot lift a scheduling gate"
                    );
                    format!("[{}] A held executor could not be let go: {error}", CHECK.id)
                });
                Next::Retry
            }
        }
    }

    /// Leaves other controllers' gates alone. The uid keeps it from a later pod of the same name.
    async fn lift(&self, namespace: &str, pod: &HeldPod) -> Result<(), Failure> {
        let gates = json!([{"name": CAP_GATE, "$patch": "delete"}]);
        let patch = json!({"metadata": {"uid": &*pod.uid}, "spec": {"schedulingGates": gates}});
        let request = Request::new(path(Some(namespace), "pods"))
            .patch(&pod.name, &PatchParams::default(), &Patch::Strategic(patch))
            .map_err(kube::Error::BuildRequest)?;
        match within(REQUEST_DEADLINE, self.client.request_text(request)).await {
            Ok(_) | Err(Failure { code: Some(404), .. }) => Ok(()),
            Err(failure) => Err(failure),
        }
    }
}
