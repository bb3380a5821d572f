//! Verdicts over HTTPS, with no cluster.

mod applications;
mod bad_input;
mod limits;
mod pods;
mod recordings;
mod repairs;
mod reporting;

use serde_json::Value;

use crate::support::objects::{creation, patched};
use crate::support::{Webhook, check_ids};

/// All that a response tells the submitter.
pub fn said(response: &Value) -> String {
    let warnings = response["warnings"].as_array().into_iter().flatten();
    let lines = [&response["status"]["message"]].into_iter().chain(warnings);
    lines.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

/// Such as `admitted`, or `repaired cores-over-limit`.
pub fn summary(response: &Value) -> String {
    let said = said(response);
    let verdict = match (response["allowed"].as_bool().unwrap(), response["patch"].is_string()) {
        (false, _) => "refused",
        (true, true) => "repaired",
        (true, false) if said.is_empty() => "admitted",
        (true, false) => "warned",
    };
    [vec![verdict], check_ids(&said)].concat().join(" ")
}

impl Webhook {
    pub fn create(&self, object: &Value) -> Value {
        self.review("/mutate", &creation(object))
    }

    pub fn verdict(&self, object: &Value) -> String {
        summary(&self.create(object))
    }

    pub fn repaired(&self, object: &Value) -> Value {
        patched(object, &self.create(object))
    }
}
