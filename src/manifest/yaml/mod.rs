//! YAML and JSON documents, within limits on depth, size and aliases.

mod scalar;
mod tree;

use serde::de::IgnoredAny;
use serde_json::Value;

use self::tree::Budget;
use super::PodManifest;
use super::lenient::from_value;

/// A template has to fit in a ConfigMap.
const MAX_TEMPLATE_BYTES: usize = 1 << 20;
/// Templates are read inside a review, so they get far less room than files do.
const MAX_TEMPLATE_NODES: usize = 50_000;
const MAX_FILE_NODES: usize = 2_000_000;
const MAX_FILE_SCALAR_BYTES: usize = 64 << 20;
const MAX_EXPANSION: usize = 32;

/// Why a text cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct SyntaxError {
    pub line: u64,
    pub cause: String,
}

pub struct Document {
    pub line: u64,
    pub value: Value,
}

/// A document, or an item of a list.
pub struct Item {
    /// That of its document.
    pub line: u64,
    /// The keys and indices that lead to it from its document's root.
    pub path: Vec<String>,
    pub value: Value,
}

/// The objects in a file, with lists opened. An item of a list has the list's line.
pub fn objects(text: &str) -> Result<Vec<Document>, SyntaxError> {
    Ok(items(text)?.into_iter().map(|Item { line, value, .. }| Document { line, value }).collect())
}

pub fn items(text: &str) -> Result<Vec<Item>, SyntaxError> {
    let mut items = Vec::new();
    // Aliases may expand a text only in proportion to its size.
    let nodes = MAX_FILE_NODES.min(text.len() * MAX_EXPANSION + MAX_TEMPLATE_NODES);
    let bytes = MAX_FILE_SCALAR_BYTES.min(text.len() * MAX_EXPANSION + MAX_TEMPLATE_BYTES);
    let documents =
        json(text).map_or_else(|| tree::documents(text, Budget { nodes, bytes }), Ok)?;
    for Document { line, value } in documents {
        open_lists(Item { line, path: Vec::new(), value }, &mut items);
    }
    Ok(items)
}

pub fn is_json(text: &str) -> bool {
    serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>().all(|value| value.is_ok())
}

/// Not all JSON is YAML: `jq` prints objects back to back, and a string may hold any character.
fn json(text: &str) -> Option<Vec<Document>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let (mut documents, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        let Some(value) = values.next() else {
            return Some(documents);
        };
        line += text[counted..start].matches('\n').count() as u64;
        counted = start;
        documents.push(Document { line, value: value.ok()? });
    }
}

fn open_lists(mut list: Item, found: &mut Vec<Item>) {
    let item_kind =
        list.value["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).map(Value::from);
    let items =
        if item_kind.is_some() { list.value.get_mut("items") } else { Some(&mut list.value) };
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
        let path = [&list.path[..], &[index.to_string()]].concat();
        open_lists(Item { line: list.line, path, value }, found);
    }
}

/// Spark reads only the first document of a template. The error quotes nothing from it.
pub fn template(text: &str) -> Result<PodManifest, String> {
    if text.len() > MAX_TEMPLATE_BYTES {
        return Err("it is larger than 1 MiB".into());
    }
    let budget = Budget { nodes: MAX_TEMPLATE_NODES, bytes: 4 * MAX_TEMPLATE_BYTES };
    let documents = tree::documents(text, budget).map_err(|error| {
        format!("its YAML is malformed, or too deep or large, at line {}", error.line)
    })?;
    from_value(&documents.first().ok_or("it is empty")?.value)
}
