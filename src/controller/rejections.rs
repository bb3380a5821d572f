//! Finds out whether a pod that we changed was stored. Only a 404 means that it was not.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1 as core;
use kube::Api;
use tokio::time::sleep;
use tracing::warn;

use super::queue::Next;
use super::{Controller, EventTarget, Work, this_second, watches};
use crate::cluster::{Failure, is_name, within};
use crate::jobs::{Address, Attempt, Key};
use crate::text;

/// How long after an attempt the next pod waits for the watch to show it.
const WATCH_PATIENCE: SignedDuration = SignedDuration::from_millis(250);
const POLL_PERIOD: Duration = Duration::from_millis(2);
/// A review may be waiting for the look-up.
const LOOKUP_DEADLINE: Duration = Duration::from_secs(1);
/// Before a rejection is recorded. Slow webhooks after ours may keep a pod from being stored for a while.
const FOLLOW_UP_DELAY: Duration = Duration::from_secs(3);
/// An attempt whose application has not been seen by then came from no Spark.
const FOLLOW_UP_LIFETIME: SignedDuration = SignedDuration::from_mins(2);

impl Controller {
    pub fn try_change(&self, attempt: Attempt) {
        // A generated name cannot be looked up.
        if is_name(&attempt.address.namespace) && is_name(&attempt.pod) {
            let key = self.table_mut().open_attempt(attempt);
            self.queue.add_after(FOLLOW_UP_DELAY, Work::FollowUp(key));
        }
    }

    /// Returns once the watch or a look-up has told what became of the attempt, or both have failed to.
    pub async fn settle(&self, key: Key) {
        let Some(attempt) = self.table().attempt(key).cloned() else { return };
        while self.table().attempt(key).is_some_and(|open| open.pod == attempt.pod) {
            if Timestamp::now().duration_since(attempt.at) >= WATCH_PATIENCE {
                return drop(self.look_up(key, &attempt).await);
            }
            sleep(POLL_PERIOD).await;
        }
    }

    pub(super) async fn follow_up(&self, key: Key) -> Next {
        let Some(attempt) = self.table().attempt(key).cloned() else { return Next::Done };
        let age = Timestamp::now().duration_since(attempt.at);
        if age > FOLLOW_UP_LIFETIME || !self.is_in_scope(&attempt.address.namespace) {
            return Next::Done;
        }
        // While the watch is blind, a pod may come and go unseen.
        let is_ripe = age.unsigned_abs() >= FOLLOW_UP_DELAY
            && !self.reads.is_stale(watches::PODS)
            && self.table().may_be_real(&attempt);
        if !is_ripe || self.look_up(key, &attempt).await.is_err() {
            return Next::After(Duration::from_secs(1));
        }
        let rejected = self.table_mut().record_rejection(key, this_second());
        if let Some(attempt) = rejected {
            self.report_rejection(&attempt);
        }
        Next::Done
    }

    async fn look_up(&self, key: Key, attempt: &Attempt) -> Result<(), Failure> {
        let pods = Api::<core::Pod>::namespaced(self.client.clone(), &attempt.address.namespace);
        let is_stored =
            within(LOOKUP_DEADLINE, pods.get_metadata_opt(&attempt.pod)).await?.is_some();
        self.table_mut().looked_up(key, &attempt.pod, is_stored);
        Ok(())
    }

    fn report_rejection(&self, attempt: &Attempt) {
        let Attempt { address, pod, check, changes, .. } = attempt;
        let Address { namespace, application, job, .. } = address;
        let outlook = match attempt.profile {
            Some(_) => {
                "For the rest of this run, executors get the last amounts that were stored, or those that they ask for."
            }
            None => "The driver is not grown again.",
        };
        // A driver that was never stored has no pod to show the Event.
        let target = match attempt.profile {
            Some(_) => EventTarget::at(address),
            None => EventTarget::on_record(namespace, application, job.as_str()),
        };
        self.events.post(&target, check, "Rejected", || {
            let (job, application) = (&*text::name(job.as_str()), &*text::name(application));
            warn!(check, namespace, job, application, name = pod, changes, "a changed pod was rejected");
            format!(
                "[{check}] Pod {pod} was never stored after sparkfit changed it ({changes}), so another \
                 admission rule or a quota rejected it. {outlook}"
            )
        });
    }
}
