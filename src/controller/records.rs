//! Writes records off the request path, and deletes those that have expired or are over a cap.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use compact_str::CompactString;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use tokio::time::{Instant, sleep};
use tracing::warn;

use super::queue::Next;
use super::{Controller, REQUEST_DEADLINE, Work, this_second};
use crate::cluster::{Failure, is_name, records, within};
use crate::jobs::{CHECKPOINT_PERIOD, RecordUpdate, Revision, Table};
use crate::text;

const WRITE_PERIOD: Duration = Duration::from_millis(250);
const FAILURE_PAUSE: Duration = Duration::from_secs(2);
const SWEEP_PERIOD: Duration = Duration::from_secs(30);
/// So many new applications bring the next sweep forward.
const SWEEP_AFTER_APPLICATIONS: i64 = 2000;
/// The writes between two looks at the caps.
const BATCH: usize = 32;
const DELETIONS_IN_A_ROUND: usize = 200;
const REQUESTS_AT_ONCE: usize = 8;
/// Jobs whose updates wait for the API server. Past this, the least valuable are dropped.
const MAX_WAITING: usize = 6000;

#[derive(Default)]
pub struct Backlog {
    /// By namespace and job.
    waiting: HashMap<(CompactString, String), Waiting>,
    applications_at_sweep: i64,
}

struct Waiting {
    update: RecordUpdate,
    since: Instant,
    /// Another writer came first, perhaps with a record that the watch has yet to show.
    lost_a_race: bool,
}

impl Controller {
    pub(super) async fn write_records(&self) -> Next {
        let mut backlog = self.backlog.lock().await;
        self.gather(&mut backlog, Timestamp::now(), BATCH);
        let [applications, records] = {
            let table = self.table();
            [table.applications(), table.records()].map(|it| it.try_into().unwrap_or(i64::MAX))
        };
        self.metrics.applications.set(applications);
        self.metrics.records.set(records);
        backlog.applications_at_sweep = backlog.applications_at_sweep.min(applications);
        if applications > backlog.applications_at_sweep + SWEEP_AFTER_APPLICATIONS {
            backlog.applications_at_sweep = applications;
            self.queue.add(Work::Sweep);
        }
        Next::After(self.write_batch(&mut backlog).await)
    }

    /// Hours and use come last, since there may be time for only some.
    pub(super) async fn flush_records(&self, was_acting: bool) {
        let mut backlog = self.backlog.lock().await;
        self.drain(&mut backlog).await;
        if was_acting {
            self.table_mut().checkpoint(SignedDuration::ZERO, this_second());
            self.drain(&mut backlog).await;
        }
    }

    async fn drain(&self, backlog: &mut Backlog) {
        self.gather(backlog, Timestamp::MAX, usize::MAX);
        while !backlog.waiting.is_empty() {
            sleep(self.write_batch(backlog).await.min(WRITE_PERIOD)).await;
        }
    }

    pub(super) fn sweep(&self) -> Next {
        let now = this_second();
        self.table_mut().sweep(now);
        let elapsed = self.metrics.time_since_last_count(now);
        if self.lease.is_held() {
            self.table_mut().checkpoint(CHECKPOINT_PERIOD, now);
            let requested = self.table().requested_for(elapsed);
            self.metrics.requested.add(requested.into_iter().filter(|it| self.is_in_scope(&it.0)));
        }
        self.queue.add(Work::DeleteRecords);
        Next::After(SWEEP_PERIOD)
    }

    /// The first failure ends the round, since the rest would fail too.
    pub(super) async fn delete_records(&self) -> Next {
        let surplus = self.table().surplus_records(this_second());
        let has_more = surplus.len() > DELETIONS_IN_A_ROUND;
        let round = stream::iter(surplus).take(DELETIONS_IN_A_ROUND).map(Ok);
        match round.try_for_each_concurrent(REQUESTS_AT_ONCE, |it| self.delete_record(it)).await {
            Ok(()) if has_more => Next::After(FAILURE_PAUSE),
            Ok(()) => Next::Done,
            Err((Revision { namespace, name, .. }, error)) => {
                warn!(namespace = &*namespace, name = &*name, error, "cannot delete a record");
                Next::Retry
            }
        }
    }

    async fn delete_record(&self, revision: Revision) -> Result<(), (Revision, String)> {
        match within(REQUEST_DEADLINE, records::delete(&self.client, &revision)).await {
            Ok(()) | Err(Failure { code: Some(404), .. }) => {
                self.table_mut().record_gone(&revision.namespace, &revision.name);
            }
            // Its job has been seen again.
            Err(Failure { code: Some(409), .. }) => {}
            Err(failure) => return Err((revision, failure.cause)),
        }
        Ok(())
    }

    fn gather(&self, backlog: &mut Backlog, due_by: Timestamp, most_running: usize) {
        let mut updates = self.table_mut().take_updates(due_by, most_running);
        updates.retain(|it| is_name(&it.namespace) && self.is_in_scope(&it.namespace));
        for update in updates {
            backlog.add(Waiting { update, since: Instant::now(), lost_a_race: false });
        }
    }

    /// Gives the time to wait before the next.
    async fn write_batch(&self, backlog: &mut Backlog) -> Duration {
        let (batch, dropped) = backlog.take_batch(&self.table());
        self.metrics.record_writes("dropped", dropped);
        let mut pause = if batch.len() == BATCH { Duration::ZERO } else { WRITE_PERIOD };
        let writes = stream::iter(batch).map(async |mut it| (self.write(&mut it).await, it));
        let mut writes = writes.buffer_unordered(REQUESTS_AT_ONCE);
        while let Some((written, waiting)) = writes.next().await {
            let Err(failure) = written else { continue };
            match failure.code {
                Some(409) => backlog.add(Waiting { lost_a_race: true, ..waiting }),
                // The CRD or the namespace is not there.
                Some(404) => self.metrics.record_writes("dropped", 1),
                code => {
                    self.metrics.record_writes("failed", 1);
                    let RecordUpdate { namespace, record, .. } = &waiting.update;
                    let (namespace, job) = (&**namespace, &*text::name(&record.job));
                    warn!(namespace, job, error = failure.cause, "cannot write a record");
                    if !failure.is_refusal() || code == Some(401) {
                        // To the back of the queue, so that it cannot hold up the others for ever.
                        backlog.add(Waiting { since: Instant::now(), ..waiting });
                        pause = FAILURE_PAUSE;
                    }
                }
            }
        }
        pause
    }

    async fn write(&self, waiting: &mut Waiting) -> Result<(), Failure> {
        let RecordUpdate { namespace, record, .. } = &mut waiting.update;
        // Read only now, or an update that waited would bring back kills that were deleted.
        let kills = self.table().kills(namespace, &record.job);
        record.kills = kills.as_deref().cloned().unwrap_or_default();
        if record.runs.is_empty() && record.kills.is_empty() {
            return Ok(());
        }
        let may_exist = waiting.lost_a_race || self.table().has_record(namespace, &record.job);
        let saved = records::save(&self.client, &waiting.update, may_exist, this_second());
        if let Some(stored) = within(REQUEST_DEADLINE, saved).await? {
            self.metrics.record_writes("written", 1);
            self.table_mut().stored(&stored, this_second());
        }
        Ok(())
    }
}

impl Backlog {
    fn add(&mut self, waiting: Waiting) {
        let RecordUpdate { namespace, record, .. } = &waiting.update;
        match self.waiting.entry((namespace.clone(), record.job.clone())) {
            Entry::Occupied(mut earlier) => earlier.get_mut().update.merge(waiting.update),
            Entry::Vacant(place) => _ = place.insert(waiting),
        }
    }

    /// The most valuable that have room, and of those the oldest. Also says how many were dropped.
    fn take_batch(&mut self, table: &Table) -> (Vec<Waiting>, usize) {
        let mut queue: Vec<_> = self.waiting.iter().collect();
        queue.sort_by_key(|(_, waiting)| (Reverse(waiting.update.worth), waiting.since));
        let overflow: Vec<_> = queue.iter().skip(MAX_WAITING).map(|it| it.0.clone()).collect();
        let next = queue.iter().filter(|(_, waiting)| table.has_room(&waiting.update)).take(BATCH);
        let next: Vec<_> = next.map(|it| it.0.clone()).collect();

        let batch = next.iter().filter_map(|key| self.waiting.remove(key)).collect();
        (batch, overflow.iter().filter_map(|key| self.waiting.remove(key)).count())
    }
}
