//! A label selector. Kubernetes' own type drops unknown fields, and a misspelled `matchLabels`
//! would then select every namespace.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::namespace::{Labels, NAME_LABEL};

/// Stands for every value that no selector names. It is not a valid value itself.
pub(super) const ANY_OTHER: &str = "(any other)";

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Selector {
    /// Labels that a namespace must have.
    match_labels: BTreeMap<String, String>,
    /// Further requirements, all of which must hold.
    #[schemars(length(max = 100))]
    match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
    "fieldPath": ".values",
    "message": VALUES_RULE,
}]))]
struct Requirement {
    /// The label's key.
    key: String,
    /// In, NotIn, Exists or DoesNotExist.
    operator: Relation,
    /// The values for In and NotIn.
    #[serde(default)]
    values: Vec<String>,
}

const VALUES_RULE: &str = "must be given for In and NotIn, and only for them";

#[derive(Clone, Debug, Deserialize, JsonSchema)]
enum Relation {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Requirement {
    fn holds(&self, value: Option<&str>) -> bool {
        let listed = value.is_some_and(|value| self.values.iter().any(|it| it == value));
        match self.operator {
            Relation::In => listed,
            Relation::NotIn => !listed,
            Relation::Exists => value.is_some(),
            Relation::DoesNotExist => value.is_none(),
        }
    }
}

impl Selector {
    pub fn matches(&self, labels: &Labels) -> bool {
        let holds = |it: &Requirement| it.holds(labels.get(&it.key).map(String::as_str));
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(holds)
    }

    /// Whether a namespace of this name matches under some labels.
    pub(super) fn may_match(&self, namespace: &str) -> bool {
        self.allows(NAME_LABEL, Some(namespace))
    }

    /// Whether it matches every namespace that `other` does.
    pub(super) fn covers(&self, other: &Self) -> bool {
        self.keys().all(|key| self.allowed_by(other, key).all(|value| self.allows(key, value)))
    }

    /// Whether one namespace could match both.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let mut keys = self.keys().chain(other.keys());
        keys.all(|key| self.allowed_by(other, key).any(|value| self.allows(key, value)))
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        let of_expressions = self.match_expressions.iter().map(|it| &it.key);
        self.match_labels.keys().chain(of_expressions).map(String::as_str)
    }

    /// The values that it names for a key.
    pub(super) fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let listed = self.expressions_on(key).flat_map(|it| &it.values);
        self.match_labels.get(key).into_iter().chain(listed).map(String::as_str)
    }

    /// The values of a key that `other` allows, as far as the two selectors tell values apart.
    fn allowed_by<'a>(
        &'a self,
        other: &'a Self,
        key: &'a str,
    ) -> impl Iterator<Item = Option<&'a str>> {
        let present = self.values(key).chain(other.values(key)).chain([ANY_OTHER]).map(Some);
        let absent = (key != NAME_LABEL).then_some(None);
        present.chain(absent).filter(move |&value| other.allows(key, value))
    }

    fn allows(&self, key: &str, value: Option<&str>) -> bool {
        self.match_labels.get(key).is_none_or(|wanted| value == Some(wanted))
            && self.expressions_on(key).all(|it| it.holds(value))
    }

    fn expressions_on<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Requirement> {
        self.match_expressions.iter().filter(move |it| it.key == key)
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let wrong = |it: &Requirement| {
            matches!(it.operator, Relation::In | Relation::NotIn) == it.values.is_empty()
        };
        match self.match_expressions.iter().position(wrong) {
            Some(index) => Err(format!(
                "spec.namespaceSelector.matchExpressions[{index}].values: {VALUES_RULE}"
            )),
            None => Ok(()),
        }
    }
}
