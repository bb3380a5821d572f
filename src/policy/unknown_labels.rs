//! Judging in a namespace of which only the name is known.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::selector::ANY_OTHER;
use super::{Policies, Policy};
use crate::namespace::{Labels, NAME_LABEL, Namespace};
use crate::text;

/// With more ways to label a namespace than this, the verdict is taken to depend on them.
const MOST_LABELLINGS: usize = 4096;

#[derive(Debug, thiserror::Error)]
#[error(
    "the verdict depends on the labels of namespace {namespace}, which are not known: policy {policies} selects by {labels}"
)]
pub struct Undecided {
    namespace: String,
    policies: String,
    labels: String,
}

impl Policies {
    /// What `judge` gives in a namespace. If its labels are not known, the `verdict` must be the
    /// same under any.
    pub fn judge_in<T, V: PartialEq>(
        &self,
        name: &str,
        namespace: &Namespace,
        judge: impl Fn(&Namespace) -> T,
        verdict: impl Fn(&T) -> V,
    ) -> Result<T, Undecided> {
        if namespace.labels.is_some() {
            return Ok(judge(namespace));
        }
        let judge = |labels: &Labels| {
            judge(&Namespace { labels: Some(labels.clone().into()), ..namespace.clone() })
        };
        let open: Vec<&Policy> = self
            .iter()
            .map(AsRef::as_ref)
            .filter(|policy| policy.spec.namespace_selector.may_match(name))
            .filter(|policy| unknown_keys(policy).next().is_some())
            .collect();
        let selected = |labels: &Labels| -> Vec<bool> {
            open.iter().map(|policy| policy.spec.namespace_selector.matches(labels)).collect()
        };
        let known = Labels::from([(NAME_LABEL.into(), name.into())]);
        let (result, first) = (judge(&known), selected(&known));
        let mut tried = HashSet::from([first.clone()]);

        let Some(labellings) = labellings(known, &open) else {
            return Err(Undecided::new(name, &open));
        };
        for labels in labellings {
            let selection = selected(&labels);
            if tried.insert(selection.clone()) && verdict(&judge(&labels)) != verdict(&result) {
                let changed = (0..open.len()).filter(|&at| selection[at] != first[at]);
                return Err(Undecided::new(name, &changed.map(|at| open[at]).collect::<Vec<_>>()));
            }
        }
        Ok(result)
    }
}

impl Undecided {
    fn new(namespace: &str, policies: &[&Policy]) -> Self {
        let names: Vec<&str> = policies.iter().map(|policy| &*policy.name).collect();
        let keys: BTreeSet<&str> =
            policies.iter().flat_map(|policy| unknown_keys(policy)).collect();
        let labels = keys.into_iter().collect::<Vec<_>>().join(", ");
        Self {
            namespace: text::name(namespace).into(),
            policies: text::name(&names.join(", ")).into(),
            labels: text::name(&labels).into(),
        }
    }
}

fn unknown_keys(policy: &Policy) -> impl Iterator<Item = &str> {
    policy.spec.namespace_selector.keys().filter(|&key| key != NAME_LABEL)
}

/// One set of labels for each kind of namespace that these selectors can tell apart.
fn labellings(known: Labels, policies: &[&Policy]) -> Option<Vec<Labels>> {
    let mut choices: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for policy in policies {
        for key in unknown_keys(policy) {
            let values = policy.spec.namespace_selector.values(key);
            choices.entry(key).or_default().extend(values.chain([ANY_OTHER]));
        }
    }
    let mut all = vec![known];
    for (key, values) in choices {
        if all.len() * (values.len() + 1) > MOST_LABELLINGS {
            return None;
        }
        let with = |labels: &Labels, value: &str| {
            let mut labels = labels.clone();
            labels.insert(key.into(), value.into());
            labels
        };
        let labelled = values.iter().flat_map(|value| all.iter().map(|labels| with(labels, value)));
        all.append(&mut labelled.collect());
    }
    Some(all)
}
