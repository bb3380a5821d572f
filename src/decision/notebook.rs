//! A policy's `application` bounds, for an application that passed no submit gate.

use super::assessor::Assessor;
use super::trial::Trial;
use super::{Circumstances, Decision};
use crate::checks::{application_caps, held_at_cap, over_cap};
use crate::workload::{Crowd, Headcount, Workload};

/// The bounds that are enforced, if any are. `warn` and exemptions hold nothing.
pub fn enforced_cap(circumstances: &Circumstances) -> Option<Headcount> {
    let rules = circumstances.rules();
    let assessor = Assessor::new(&rules, circumstances);
    let enforced = application_caps(rules.bounds()).filter_map(|(_, cap, finding)| {
        assessor.assess(finding, &Workload::default())?.blocks().then_some(cap)
    });
    enforced.reduce(Headcount::min)
}

/// It is running, so a breach only warns.
pub fn judge_crowd(crowd: Crowd, circumstances: &Circumstances) -> Decision {
    let circumstances = Circumstances { warns_only: true, ..*circumstances };
    let rules = circumstances.rules();
    let assessor = Assessor::new(&rules, &circumstances);
    // Without the right to read policies, only the gates tell of a cap.
    let unexplained = held_at_cap(crowd).filter(|_| rules.bounds().is_empty());
    let findings = over_cap(crowd, rules.bounds()).into_iter().chain(unexplained);
    let mut decision =
        Decision::new(Trial::of_findings(assessor, findings, Workload::default()), None);
    decision.rulings.truncate(1);
    for ruling in &mut decision.rulings {
        ruling.fix_note = ruling
            .finding
            .remedies()
            .nth(1)
            .map(|fix| format!("Without dynamic allocation, use {fix} instead."));
        ruling.finding.fixes.truncate(1);
    }
    decision
}
