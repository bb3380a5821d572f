//! What became of the pods that we changed. Another admission rule may reject them, and Spark may
//! end after four failures, so each new set of amounts is tried on one pod.

use jiff::Timestamp;

use super::{Address, Identity, Key, Table};
use crate::jobs::Kill;
use crate::manifest::Metadata;
use crate::manifest::status::Cause;
use crate::workload::{Amounts, Pod};

/// Under a quota, each pod may get other amounts than the last.
const MAX_ACCEPTED: usize = 8;

/// A changed pod that has yet to be seen stored.
#[derive(Clone)]
pub struct Attempt {
    pub address: Address,
    pub pod: String,
    /// `None` for a driver.
    pub profile: Option<u32>,
    pub amounts: Amounts,
    /// For a driver: the kill that it was grown for.
    pub kill: Option<Kill>,
    /// The check that it was changed for, and how.
    pub check: &'static str,
    pub changes: String,
    pub at: Timestamp,
}

/// Whether to make a change.
pub enum Advice {
    Make,
    /// Its amounts are new, so its pod should become the [`Attempt`].
    Try,
    /// First find out what became of the last one.
    Await(Key),
    /// Give it the amounts of the last changed pod that was stored, or else those that it asked for.
    FallBack(Option<Amounts>),
}

/// For the executors of one profile, or for a driver.
#[derive(Default)]
pub(super) struct Attempts {
    accepted: Vec<Amounts>,
    last_stored: Option<(Timestamp, Amounts)>,
    open: Option<Box<Attempt>>,
    /// A look-up did not find the open attempt's pod.
    seems_rejected: bool,
}

impl Attempts {
    fn accept(&mut self, amounts: Amounts) {
        self.accepted.retain(|known| *known != amounts);
        self.accepted.insert(0, amounts);
        self.accepted.truncate(MAX_ACCEPTED);
    }

    fn close_as_stored(&mut self) {
        if let Some(attempt) = self.open.take() {
            self.accept(attempt.amounts);
        }
        self.seems_rejected = false;
    }
}

impl Table {
    /// For a change of the executor with this name.
    pub fn advise(&self, identity: Identity, profile: u32, pod: &str, amounts: Amounts) -> Advice {
        let (key, none) = (self.attempts_key(identity, Some(profile)), Attempts::default());
        let attempts = self.attempts.peek(&key).unwrap_or(&none);
        let standing = self.application(identity).and_then(|it| it.standing(profile));
        // A pod that was only slow to be stored proves the rejection wrong.
        let rejected = standing.and_then(|it| it.rejected.as_deref());
        let is_rejected =
            attempts.seems_rejected || rejected.is_some_and(|it| !attempts.accepted.contains(it));
        match &attempts.open {
            _ if attempts.accepted.contains(&amounts) => Advice::Make,
            _ if is_rejected => Advice::FallBack(attempts.last_stored.map(|it| it.1)),
            // The API server calls again when another webhook has changed the pod.
            Some(open) if open.pod != pod => Advice::Await(key),
            _ => Advice::Try,
        }
    }

    pub fn open_attempt(&mut self, attempt: Attempt) -> Key {
        let key = self.attempts_key(attempt.address.identity(), attempt.profile);
        self.attempts.entry(key).or_insert_with(Attempts::default).open = Some(attempt.into());
        key
    }

    pub fn attempt(&self, key: Key) -> Option<&Attempt> {
        self.attempts.peek(&key)?.open.as_deref()
    }

    /// Whether the attempt's application has been seen, or it has none yet because it is a driver.
    pub fn may_be_real(&self, attempt: &Attempt) -> bool {
        attempt.profile.is_none() || self.application(attempt.address.identity()).is_some()
    }

    /// Takes the result of a look-up of this pod, unless the watch has shown the pod meanwhile.
    pub fn looked_up(&mut self, key: Key, pod: &str, is_stored: bool) {
        let is_open = |it: &&mut Attempts| it.open.as_ref().is_some_and(|open| open.pod == pod);
        match self.attempts.get_mut(&key).filter(is_open) {
            Some(attempts) if is_stored => attempts.close_as_stored(),
            Some(attempts) => attempts.seems_rejected = true,
            None => {}
        }
    }

    /// Records that the attempt was rejected, if its look-up says so.
    pub fn record_rejection(&mut self, key: Key, now: Timestamp) -> Option<Attempt> {
        let attempt =
            self.attempts.peek(&key).filter(|it| it.seems_rejected)?.open.as_deref()?.clone();
        let application = self.key(attempt.address.identity());
        if let Some(kill) = attempt.kill.filter(|kill| kill.cause == Cause::OomKilled) {
            let kill = Kill { rejected: true, ..kill };
            self.add_kills(
                &attempt.address.namespace,
                attempt.address.job.as_str(),
                &kill.into(),
                now,
            );
        } else if let Some(profile) = attempt.profile
            && let Some(standing) =
                self.applications.get_mut(&application).and_then(|it| it.standing_mut(profile))
        {
            standing.rejected = Some(attempt.amounts.into());
            self.changed(application, now);
        }
        Some(attempt)
    }

    /// Takes in a stored pod that says it was changed.
    pub(super) fn saw_changed(&mut self, identity: Identity, metadata: &Metadata, pod: &Pod) {
        let key = self.attempts_key(identity, pod.executor_profile());
        let attempts = self.attempts.entry(key).or_insert_with(Attempts::default);
        if attempts.open.as_ref().is_some_and(|open| open.pod == *metadata.name) {
            attempts.close_as_stored();
        }
        let created = metadata.created().unwrap_or_default();
        if metadata.resized().is_none() && attempts.last_stored.is_none_or(|it| it.0 <= created) {
            attempts.last_stored = Some((created, pod.amounts()));
            attempts.accept(pod.amounts());
        }
    }

    /// A driver's pod has no uid yet when it is reviewed.
    fn attempts_key(&self, identity: Identity, profile: Option<u32>) -> Key {
        self.key((identity.namespace, identity.id, profile.map(|it| (identity.driver, it))))
    }
}
