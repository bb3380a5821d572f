//! Policies: what they say, where they come from, and how they combine.

mod admission;
mod examples;
mod files;
mod lint;
mod replaces;
mod unknown_labels;

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use sparkfit::decision::{Circumstances, Decision, Ruling, judge};
use sparkfit::entrances::Subject;
use sparkfit::namespace::{Labels, NAME_LABEL, Namespace};
use sparkfit::policy::{Policies, Policy};
use sparkfit::spark::Submission;

use crate::support::objects::policy;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

/// From an object of names and specs.
fn policies(specs: &Value) -> Policies {
    let specs = specs.as_object().unwrap().iter();
    specs
        .map(|(name, spec)| Arc::new(Policy::from_manifest(&policy(name, spec)).unwrap()))
        .collect()
}

/// Where a job is submitted, and under what name.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    namespace: &'a str,
    labels: &'a [(&'a str, &'a str)],
    job: Option<&'a str>,
}

impl Place<'_> {
    /// `settings` are `key=value` words, without `spark.`.
    fn judge(self, policies: &Policies, settings: &str) -> Decision {
        let labels = self.labels.iter().copied().chain([(NAME_LABEL, self.namespace)]);
        let labels: Labels = labels.map(|(key, value)| (key.into(), value.into())).collect();
        let namespace = Namespace { labels: Some(labels.into()), ..Namespace::default() };
        let pairs = settings.split_whitespace().map(|word| word.split_once('=').unwrap());
        let settings =
            pairs.map(|(key, value)| (format!("spark.{key}"), value.to_owned())).collect();
        let circumstances = Circumstances::new(self.namespace, &namespace, policies, NOW);
        judge(
            &Subject::submission(Submission::new(settings, None)),
            &Circumstances { job: self.job, ..circumstances },
        )
    }

    /// The policies whose bounds refuse it.
    fn refusers(self, policies: &Policies, settings: &str) -> Vec<String> {
        let rulings = self.judge(policies, settings).rulings.into_iter();
        rulings.filter(Ruling::refuses).map(|it| it.policy.unwrap()).collect()
    }
}
