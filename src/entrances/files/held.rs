//! What an object holds that may be Spark's: texts, containers and other objects.

use serde_json::{Map, Value, json};

use super::{Format, clues};
use crate::spark::launcher::Program;
use crate::text;

/// Under these keys, workflows and CI systems keep shell scripts.
const SCRIPT_KEYS: [&str; 8] =
    ["run", "script", "source", "command", "commands", "cmd", "bash_command", "entrypoint"];

/// A copy of the object, what became of it, a schema's prose, and what the gate reads.
const PASSED_OVER: [&str; 5] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "status",
    "openAPIV3Schema",
    "podspec-configmap-key",
    "managedFields",
];

pub enum Held<'a> {
    Text(Format, &'a str),
    Object(Value),
}

#[derive(Default)]
pub struct Search<'a> {
    /// Each with the keys and indices that lead to it.
    pub held: Vec<(Vec<String>, Held<'a>)>,
    /// Something else in the object sizes Spark.
    pub sizes_spark: bool,
    path: Vec<String>,
    collects: bool,
    is_gates: bool,
    mentions_spark: bool,
}

/// Without `collects`, the object has a reader of its own, and is only searched for sizes.
pub fn search(object: &Value, collects: bool) -> Search<'_> {
    let is_gates = object["metadata"]["ownerReferences"].is_array();
    let mut search = Search { collects, is_gates, ..Search::default() };
    search.visit(object, "");
    search.sizes_spark &= search.mentions_spark;
    search
}

impl<'a> Search<'a> {
    /// `key` is the nearest above the value.
    fn visit(&mut self, value: &'a Value, key: &str) {
        match value {
            Value::String(text) => match self.collects.then(|| format_of(key, text)).flatten() {
                Some(format) => self.held.push((self.path.clone(), Held::Text(format, text))),
                None => self.note(text),
            },
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.enter(index.to_string(), item, key);
                }
            }
            Value::Object(fields) => {
                let is_inner = self.collects && !self.path.is_empty();
                match is_inner.then(|| as_object(fields)).flatten() {
                    Some(object) => self.held.push((self.path.clone(), Held::Object(object))),
                    None => self.fields(fields, key),
                }
            }
            _ => {}
        }
    }

    fn fields(&mut self, fields: &'a Map<String, Value>, outer_key: &str) {
        let is_role = matches!(outer_key, "driver" | "executor");
        for (key, value) in fields {
            if PASSED_OVER.contains(&key.as_str()) || (self.is_gates && key == "spark.properties") {
                continue;
            }
            self.note(key);
            self.sizes_spark |= is_role && matches!(key.as_str(), "cores" | "memory" | "instances");
            self.enter(key.clone(), value, key);
        }
    }

    fn enter(&mut self, step: String, value: &'a Value, key: &str) {
        self.path.push(step);
        self.visit(value, key);
        self.path.pop();
    }

    fn note(&mut self, text: &str) {
        self.mentions_spark = self.mentions_spark || text::mentions_spark(text);
        self.sizes_spark = self.sizes_spark || clues::sizes_spark(text);
    }
}

fn format_of(key: &str, text: &str) -> Option<Format> {
    if !text::mentions_spark(text) {
        return None;
    }
    if SCRIPT_KEYS.contains(&key) && Program::is_named_in(text) {
        return Some(Format::of_first_line(text).unwrap_or(Format::PerhapsScript));
    }
    let is_file = key.contains('.') && !key.starts_with("spark.") && !key.contains('/');
    let format = match key {
        "spark.properties" => Format::Settings,
        _ if is_file => Format::of(key, text),
        _ if text.trim_end().contains('\n') || text.starts_with('{') => {
            Format::of_first_line(text)?
        }
        _ => return None,
    };
    Some(format).filter(|&format| format != Format::Other)
}

/// A whole object, or the pod that a workflow makes of a container.
fn as_object(fields: &Map<String, Value>) -> Option<Value> {
    let has = |key| fields.contains_key(key);
    if has("apiVersion") && has("kind") && (has("spec") || has("data")) {
        return Some(Value::Object(fields.clone()));
    }
    let words = ["command", "args"].into_iter().filter_map(|key| fields.get(key)?.as_array());
    let starts_spark = words.flatten().filter_map(Value::as_str).any(Program::is_named_in);
    (has("image") && starts_spark).then(|| json!({"kind": "Pod", "spec": {"containers": [fields]}}))
}
