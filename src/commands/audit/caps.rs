//! Whether the caps on records may have deleted some that the period needs.
//!
//! At a cap, records with no refusal ("plain" ones) are deleted first and those with one after them,
//! the oldest first. So the period lacks none of a kind if an older record of that kind is still there.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::auditor::Auditor;
use crate::jobs::{Stored, Table};
use crate::text;

#[derive(Default)]
pub struct RecordCounts {
    namespaces: BTreeMap<String, Kept>,
}

#[derive(Default)]
struct Kept {
    records: usize,
    plain: usize,
    /// When the oldest record of each kind was last seen.
    oldest_plain: Option<Timestamp>,
    oldest_refusal: Option<Timestamp>,
}

impl RecordCounts {
    pub fn count(&mut self, stored: &Stored) {
        let kept = self.namespaces.entry(stored.revision.namespace.to_string()).or_default();
        kept.records += 1;
        let Ok(record) = &stored.record else { return };
        // Records with kills or precedents are deleted last of all, so their age proves nothing.
        if !record.kills.is_empty() || record.precedents.iter().any(|it| it.precedent().is_some()) {
            return;
        }
        kept.plain += usize::from(!record.holds_refusal());
        let oldest =
            if record.holds_refusal() { &mut kept.oldest_refusal } else { &mut kept.oldest_plain };
        *oldest = oldest.iter().copied().chain([record.last_seen]).min();
    }

    pub fn report(&self, since: Timestamp, auditor: &mut Auditor) {
        for (name, kept) in &self.namespaces {
            if kept.records >= Table::KEPT_RECORDS_IN_NAMESPACE {
                report(&format!("Namespace {}", text::name(name)), &[kept], since, auditor);
            }
        }
        let all: Vec<_> = self.namespaces.values().collect();
        if all.iter().map(|kept| kept.records).sum::<usize>() >= Table::KEPT_RECORDS {
            report("The cluster", &all, since, auditor);
        }
    }
}

/// For namespaces that are at one cap together. They lose their records in turns.
fn report(place: &str, namespaces: &[&Kept], since: Timestamp, auditor: &mut Auditor) {
    let may_lack = |oldest: Option<Timestamp>| oldest.is_none_or(|oldest| oldest >= since);
    let cause = format!("{place} is at its cap on records, so the period may be cut short");
    // Where plain records are few, they may all have come after a refusal was deleted.
    let sum = |count: fn(&&Kept) -> usize| namespaces.iter().map(count).sum::<usize>();
    if sum(|kept| kept.plain) * 2 < sum(|kept| kept.records)
        && namespaces
            .iter()
            .any(|kept| may_lack(kept.oldest_plain) && may_lack(kept.oldest_refusal))
    {
        auditor.errors.insert(format!("{cause}, and jobs that would be refused may be missing."));
    } else if namespaces.iter().any(|kept| may_lack(kept.oldest_plain)) {
        auditor.notes.insert(format!("{cause}. Totals may be too low, but refusals are kept."));
    }
}
