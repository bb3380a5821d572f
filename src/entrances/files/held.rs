//! What an object holds that may be Spark's: texts, containers and other objects.

use std::mem::take;

use serde_json::{Map, Value, json};

use super::{TextKind, clues};
use crate::manifest::lenient::{Text, from_value};
use crate::manifest::yaml::Path;
use crate::spark::Settings;
use crate::spark::launcher::Program;
use crate::text;

/// Under these keys, workflows and CI systems keep shell scripts.
const SCRIPT_KEYS: [&str; 8] =
    ["run", "script", "source", "command", "commands", "cmd", "bash_command", "entrypoint"];

/// Keys that hold no job of their own: copies of the object, its status, a CRD's descriptions, and
/// the executor template, which the gate reads.
const PASSED_OVER: [&str; 5] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "status",
    "openAPIV3Schema",
    "podspec-configmap-key",
    "managedFields",
];

pub enum Nested {
    Text(TextKind, String),
    Object(Value),
    Settings(Settings),
}

/// What to search an object for. What its kind's own reader takes must not be found twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sought {
    Nothing,
    /// Only texts, since its kind's reader takes the containers.
    Texts,
    Everything,
}

#[derive(Default)]
pub struct Contents {
    pub held: Vec<(Path, Nested)>,
    /// Something else in the object sizes Spark.
    pub sizes_spark: bool,
    mentions_spark: bool,
    root: Root,
    path: Path,
}

#[derive(Default)]
struct Root {
    has_kind: bool,
    /// It is a driver's ConfigMap, whose settings the gate reads.
    belongs_to_gate: bool,
}

/// The objects that it finds are moved out of `root`.
pub fn search(root: &mut Value, sought: Sought) -> Contents {
    let belongs_to_gate = root["metadata"]["ownerReferences"][0]["kind"] == "Pod";
    let mut contents = Contents {
        root: Root { has_kind: root.get("kind").is_some(), belongs_to_gate },
        ..Contents::default()
    };
    contents.visit(root, "", sought);
    contents.sizes_spark &= contents.mentions_spark;
    contents
}

impl Contents {
    /// `key` is that of the value, or of the list that it is in.
    fn visit(&mut self, value: &mut Value, key: &str, sought: Sought) {
        let held = match value {
            _ if sought == Sought::Nothing && self.sizes_spark && self.mentions_spark => return,
            _ if sought == Sought::Nothing => None,
            Value::String(text) => {
                format_of(key, text).map(|format| Nested::Text(format, text.clone()))
            }
            Value::Object(fields) if sought == Sought::Everything => self.held_in(fields),
            _ => None,
        };
        match (held, value) {
            (Some(held), _) => self.held.push((self.path.clone(), held)),
            (None, Value::String(text)) => self.note(text),
            (None, Value::Array(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.enter(&index.to_string(), item, key, sought);
                }
            }
            (None, Value::Object(fields)) => self.fields(fields, key, sought),
            _ => {}
        }
    }

    fn fields(&mut self, fields: &mut Map<String, Value>, outer_key: &str, sought: Sought) {
        let is_read = sought == Sought::Texts
            && ["container", "containers", "initContainers", "script"].contains(&outer_key);
        let is_role = matches!(outer_key, "driver" | "executor");
        for (key, value) in fields {
            if PASSED_OVER.contains(&key.as_str())
                || (self.root.belongs_to_gate && key == "spark.properties")
            {
                continue;
            }
            self.note(key);
            self.sizes_spark |= is_role && matches!(key.as_str(), "cores" | "memory" | "instances");
            self.enter(key, value, key, if is_read { Sought::Nothing } else { sought });
        }
    }

    fn enter(&mut self, step: &str, value: &mut Value, key: &str, sought: Sought) {
        self.path.push(step.into());
        self.visit(value, key, sought);
        self.path.pop();
    }

    fn note(&mut self, text: &str) {
        self.mentions_spark = self.mentions_spark || text::mentions_spark(text);
        self.sizes_spark = self.sizes_spark || clues::sizes_spark(text);
    }

    /// A whole object, the pod that a controller makes of a spec or a container, or settings.
    fn held_in(&self, fields: &mut Map<String, Value>) -> Option<Nested> {
        let has = |key| fields.contains_key(key);
        let pod = |spec: Value| Nested::Object(json!({"kind": "Pod", "spec": spec}));
        let words = ["command", "args"].into_iter().filter_map(|key| fields.get(key)?.as_array());
        if !self.root.has_kind && has_sizing_key(fields) {
            Some(Nested::Settings(settings(fields)))
        } else if self.path.is_empty() {
            None
        } else if has("apiVersion") && has("kind") && (has("spec") || has("data")) {
            Some(Nested::Object(take(fields).into()))
        } else if fields.get("containers").is_some_and(|it| it[0]["image"].is_string()) {
            Some(pod(take(fields).into()))
        } else if has("image")
            && words.flatten().filter_map(Value::as_str).any(Program::is_named_in)
        {
            Some(pod(json!({"containers": [take(fields)]})))
        } else {
            None
        }
    }
}

/// As in a chart's values, or in a request to Livy.
fn has_sizing_key(fields: &Map<String, Value>) -> bool {
    let is_scalar = |value: &Value| value.is_string() || value.is_number();
    fields.iter().any(|(key, value)| {
        key.starts_with("spark.") && is_scalar(value) && clues::sizes_spark(key)
    })
}

fn settings(fields: &Map<String, Value>) -> Settings {
    let pairs = fields
        .iter()
        .filter_map(|(key, value)| Some((key, from_value::<Text>(value).ok()?.to_string())));
    let mut settings: Settings = pairs.filter(|(_, value)| !value.is_empty()).collect();
    settings.has_unseen_defaults = true;
    settings
}

fn format_of(key: &str, text: &str) -> Option<TextKind> {
    if !text::mentions_spark(text) {
        return None;
    }
    if SCRIPT_KEYS.contains(&key) && Program::is_named_in(text) {
        return Some(TextKind::of_first_line(text).unwrap_or(TextKind::PerhapsScript));
    }
    let is_file = key.contains('.') && !key.starts_with("spark.") && !key.contains('/');
    let format = match key {
        "spark.properties" => TextKind::Settings,
        _ if is_file => TextKind::of(key, text),
        _ if text.trim_end().contains('\n') || text.starts_with('{') => {
            TextKind::of_first_line(text)?
        }
        _ => return None,
    };
    Some(format).filter(|&format| format != TextKind::Other)
}
