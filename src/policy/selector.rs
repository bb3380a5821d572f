//! A label selector. Kubernetes' own type drops unknown fields, and a misspelled `matchLabels`
//! would then select every namespace.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::namespace::Labels;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Selector {
    /// Labels that a namespace must have.
    match_labels: Labels,
    /// Further requirements, all of which must hold.
    #[schemars(length(max = 100))]
    match_expressions: Vec<Requirement>,
}

#[derive(Debug, Deserialize, JsonSchema)]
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
    operator: Operator,
    /// The values for In and NotIn.
    #[serde(default)]
    values: Vec<String>,
}

const VALUES_RULE: &str = "must be given for In and NotIn, and only for them";

#[derive(Debug, Deserialize, JsonSchema)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Selector {
    pub fn matches(&self, labels: &Labels) -> bool {
        let holds = |Requirement { key, operator, values }: &Requirement| {
            let value = labels.get(key);
            match operator {
                Operator::In => value.is_some_and(|value| values.contains(value)),
                Operator::NotIn => value.is_none_or(|value| !values.contains(value)),
                Operator::Exists => value.is_some(),
                Operator::DoesNotExist => value.is_none(),
            }
        };
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(holds)
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let wrong = |it: &Requirement| {
            matches!(it.operator, Operator::In | Operator::NotIn) == it.values.is_empty()
        };
        match self.match_expressions.iter().position(wrong) {
            Some(index) => Err(format!(
                "spec.namespaceSelector.matchExpressions[{index}].values: {VALUES_RULE}"
            )),
            None => Ok(()),
        }
    }
}
