//! YAML and JSON documents, within limits on depth, size and aliases.

use std::cell::Cell;
use std::rc::Rc;

use serde::de::IgnoredAny;
use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{DuplicateKeyPolicy, Error, NonFiniteFloatPolicy, Spanned};

use super::PodManifest;
use super::json_limits;
use super::lenient::from_value;

const MAX_DEPTH: usize = 64;
/// A template has to fit in a ConfigMap.
const MAX_TEMPLATE_BYTES: usize = 1 << 20;
/// Templates are read inside a review, so they get far less room than files do.
const MAX_TEMPLATE_NODES: usize = 50_000;
/// A node can take 550 bytes of memory.
const MAX_FILE_NODES: usize = 800_000;
const MAX_FILE_SCALAR_BYTES: usize = 32 << 20;
const TOO_MANY_NODES: &str = "it holds more than the limit of 800,000 keys and values";
/// The parser keeps a copy of whatever has an anchor.
const MAX_ANCHORED_NODES: usize = 200_000;
const MAX_EXPANSION: usize = 32;
/// An array of `List`s of `List`s has five steps to each item.
const MAX_LIST_STEPS: usize = 6;

/// The keys and indices that lead to a value from its document's root.
pub type Path = Vec<Rc<str>>;

/// Why a text cannot be read. It quotes nothing, since the text may hold a password.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct SyntaxError {
    pub line: usize,
    pub cause: String,
}

/// A document, or an item of a list.
pub struct Item {
    /// The line on which its document starts.
    pub line: usize,
    pub path: Path,
    pub value: Value,
}

/// The documents in a file, with each list replaced by its items.
pub fn items(text: &str) -> Result<Vec<Item>, SyntaxError> {
    FileReader::default().items(text)
}

/// Reads a file and the texts inside it, which share its limits.
#[derive(Default)]
pub struct FileReader {
    spent: Rc<Cell<ExpandedSize>>,
}

/// With aliases expanded.
#[derive(Clone, Copy, Default)]
struct ExpandedSize {
    nodes: usize,
    scalar_bytes: usize,
}

impl FileReader {
    pub fn items(&mut self, text: &str) -> Result<Vec<Item>, SyntaxError> {
        let spent = self.spent.get();
        let nodes_left = MAX_FILE_NODES.saturating_sub(spent.nodes);
        let documents = if is_json(text) {
            let nodes = json_limits::count_nodes(text);
            if nodes > nodes_left {
                return Err(SyntaxError { line: 1, cause: TOO_MANY_NODES.into() });
            }
            self.spent.set(ExpandedSize { nodes: spent.nodes + nodes, ..spent });
            json(text)
        } else {
            None
        };
        // Aliases may expand a text only in proportion to its size.
        let expanded = text.len() * MAX_EXPANSION;
        let most = ExpandedSize {
            nodes: nodes_left.min(expanded + MAX_TEMPLATE_NODES),
            scalar_bytes: MAX_FILE_SCALAR_BYTES
                .saturating_sub(spent.scalar_bytes)
                .min(expanded + MAX_TEMPLATE_BYTES),
        };
        let mut items = Vec::new();
        for document in documents.map_or_else(|| self.yaml(text, most), Ok)? {
            open_lists(document, &mut items);
        }
        Ok(items)
    }

    /// The documents that are not empty.
    fn yaml(&mut self, text: &str, most: ExpandedSize) -> Result<Vec<Item>, SyntaxError> {
        let options = serde_saphyr::options! {
            budget: serde_saphyr::budget! {
                max_depth: MAX_DEPTH,
                max_nodes: most.nodes,
                max_total_scalar_bytes: most.scalar_bytes,
                max_recorded_anchor_events: MAX_ANCHORED_NODES,
                // The limit on nodes bounds these too.
                max_events: usize::MAX,
                max_documents: usize::MAX,
                max_merge_keys: usize::MAX,
                enforce_alias_anchor_ratio: false,
            },
            // A `Value` keeps the last of two equal keys, with no buffering by the parser.
            duplicate_keys: DuplicateKeyPolicy::PassThrough,
            non_finite_float_policy: NonFiniteFloatPolicy::AsString,
            // kubectl and Helm read YAML 1.1, in which `yes` is true and `010` is 8.
            strict_booleans: false,
            legacy_octal_numbers: true,
            emit_comments: false,
            with_snippet: false,
        };
        let spent = self.spent.clone();
        let options = options.with_budget_report(move |report| {
            spent.update(|it| ExpandedSize {
                nodes: it.nodes + report.nodes,
                scalar_bytes: it.scalar_bytes + report.total_scalar_bytes,
            });
        });
        let line = |at: serde_saphyr::Location| usize::try_from(at.line()).unwrap_or(1).max(1);
        let documents: Vec<Spanned<Value>> =
            serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| {
                SyntaxError { line: error.location().map_or(1, line), cause: cause(&error) }
            })?;
        let item = |it: Spanned<Value>| Item {
            line: line(it.referenced),
            path: Vec::new(),
            value: it.value,
        };
        Ok(documents.into_iter().map(item).collect())
    }
}

/// Only the parser's own messages are passed on, since the others may quote a value.
fn cause(error: &Error) -> String {
    match error {
        Error::ExternalMessage { msg, .. } => msg.clone(),
        Error::AliasError { error, .. } => cause(error),
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => {
            format!("it is nested deeper than the limit of {MAX_DEPTH} levels")
        }
        Error::Budget { breach: BudgetBreach::Nodes { nodes }, .. } if *nodes > MAX_FILE_NODES => {
            TOO_MANY_NODES.into()
        }
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => {
            "with its aliases expanded, it is over the limit for its size".into()
        }
        Error::UnknownAnchor { .. } | Error::RecursiveReferencesRequireWeakTypes { .. } => {
            "an alias has no whole anchor before it".into()
        }
        Error::MergeValueNotMapOrSeqOfMaps { .. } => "<< takes a map, or a list of maps".into(),
        _ => "a key is not text, or a value does not fit its tag".into(),
    }
}

pub fn is_json(text: &str) -> bool {
    serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>().all(|value| value.is_ok())
}

/// Not all JSON is YAML: `jq` prints objects back to back, and a string may hold any character.
fn json(text: &str) -> Option<Vec<Item>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let (mut documents, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        let Some(value) = values.next() else {
            return Some(documents);
        };
        line += text[counted..start].matches('\n').count();
        counted = start;
        documents.push(Item { line, path: Vec::new(), value: value.ok()? });
    }
}

fn open_lists(mut list: Item, found: &mut Vec<Item>) {
    let item_kind =
        list.value["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).map(Value::from);
    let items =
        if item_kind.is_some() { list.value.get_mut("items") } else { Some(&mut list.value) };
    let items = items.filter(|_| list.path.len() < MAX_LIST_STEPS);
    let Some(items) = items.and_then(Value::as_array_mut).map(std::mem::take) else {
        return found.push(list);
    };
    list.path.extend(item_kind.is_some().then(|| "items".into()));
    for (index, mut value) in items.into_iter().enumerate() {
        // The API server leaves these out of the items of a typed list.
        if let Some((fields, kind)) = value.as_object_mut().zip(item_kind.clone()) {
            fields.entry("kind").or_insert(kind);
            fields.entry("apiVersion").or_insert_with(|| list.value["apiVersion"].clone());
        }
        let path = [&list.path[..], &[index.to_string().into()]].concat();
        open_lists(Item { line: list.line, path, value }, found);
    }
}

/// Spark reads only the first document of a template. The error quotes nothing from it.
pub fn template(text: &str) -> Result<PodManifest, String> {
    if text.len() > MAX_TEMPLATE_BYTES {
        return Err("it is larger than 1 MiB".into());
    }
    let most = ExpandedSize { nodes: MAX_TEMPLATE_NODES, scalar_bytes: 4 * MAX_TEMPLATE_BYTES };
    let documents = FileReader::default().yaml(text, most).map_err(|error| {
        format!("its YAML is malformed, or too deep or large, at line {}", error.line)
    })?;
    from_value(&documents.first().ok_or("it is empty")?.value)
}
