//! The YAML parser's events as JSON values, within a budget that aliases are charged to.
//!
//! Going through serde takes twice as long, and YAML is most of what `check` does.

use std::collections::HashMap;

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, Options, Parser, ScalarStyle, StrInput};

use super::{Document, SyntaxError, scalar};

const MAX_DEPTH: usize = 64;
/// The parser's id for a node that has no anchor.
const NO_ANCHOR: usize = 0;

/// What may still be built.
pub struct Budget {
    pub nodes: usize,
    pub bytes: usize,
}

struct Builder<'t> {
    events: Parser<'t, StrInput<'t>>,
    budget: Budget,
    anchors: HashMap<usize, Value>,
    /// That of the last event.
    line: usize,
}

/// It quotes nothing, since a neighbouring line may hold a password.
type Cause = String;

/// Empty documents are left out.
pub fn documents(text: &str, budget: Budget) -> Result<Vec<Document>, SyntaxError> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    let events = Parser::new_from_str_with_options(text.trim_start_matches('\u{feff}'), options);
    let mut builder = Builder { events, budget, anchors: HashMap::new(), line: 1 };
    builder.documents().map_err(|cause| SyntaxError { line: builder.line as u64, cause })
}

impl<'t> Builder<'t> {
    fn documents(&mut self) -> Result<Vec<Document>, Cause> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                Event::StreamEnd => return Ok(documents),
                Event::StreamStart | Event::DocumentStart(..) => {}
                Event::DocumentEnd => self.anchors.clear(),
                root => {
                    let (line, value) = (self.line as u64, self.node(root, 0)?);
                    documents.extend((!value.is_null()).then_some(Document { line, value }));
                }
            }
        }
    }

    fn next(&mut self) -> Result<Event<'t>, Cause> {
        match self.events.next().ok_or("the text ends too soon")? {
            Ok((event, span)) => {
                self.line = span.start.line();
                Ok(event)
            }
            Err(error) => {
                self.line = error.marker().line();
                Err(error.info())
            }
        }
    }

    /// The node that begins with this event, inside `depth` maps and lists.
    fn node(&mut self, first: Event<'t>, depth: usize) -> Result<Value, Cause> {
        self.budget.spend(depth, first.scalar().map_or(0, |(text, _)| text.len()))?;
        let (value, anchor) = match first {
            Event::Scalar(text, style, anchor, tag) => {
                (scalar::value(text, style, tag.as_deref())?, anchor)
            }
            Event::SequenceStart(_, anchor, _) => (self.list(depth + 1)?.into(), anchor),
            Event::MappingStart(_, anchor, _) => (self.map(depth + 1)?.into(), anchor),
            Event::Alias(anchor) => {
                let value = self.anchors.get(&anchor).ok_or("an alias is inside its own anchor")?;
                return self.budget.copy(value, depth);
            }
            _ => return Err("a value is missing".into()),
        };
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, self.budget.copy(&value, depth)?);
        }
        Ok(value)
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Value>, Cause> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(items),
                first => items.push(self.node(first, depth)?),
            }
        }
    }

    /// Of two equal keys the last wins, and a map's own keys win over those that `<<` merges in.
    fn map(&mut self, depth: usize) -> Result<Map<String, Value>, Cause> {
        let (mut fields, mut merged) = (Map::new(), Vec::new());
        loop {
            let key = match self.next()? {
                Event::MappingEnd => break,
                Event::Scalar(text, ScalarStyle::Plain, _, None) if text == "<<" => None,
                first => Some(self.key(first, depth)?),
            };
            let first = self.next()?;
            match (key, self.node(first, depth)?) {
                (Some(key), value) => drop(fields.insert(key, value)),
                (None, Value::Array(maps)) => merged.extend(maps),
                (None, map) => merged.push(map),
            }
        }
        for map in merged.into_iter().filter(|map| !map.is_null()) {
            let Value::Object(map) = map else {
                return Err("<< takes a map, or a list of maps".into());
            };
            for (key, value) in map {
                fields.entry(key).or_insert(value);
            }
        }
        Ok(fields)
    }

    /// A key is text, even where it looks like a number.
    fn key(&mut self, first: Event<'t>, depth: usize) -> Result<String, Cause> {
        let written = if let Event::Scalar(text, ..) = &first { Some(text.clone()) } else { None };
        match self.node(first, depth)? {
            Value::String(text) => Ok(text),
            Value::Null | Value::Array(_) | Value::Object(_) => Err("a key must be text".into()),
            typed => Ok(written.map_or_else(|| typed.to_string(), Into::into)),
        }
    }
}

impl Budget {
    fn spend(&mut self, depth: usize, bytes: usize) -> Result<(), Cause> {
        if depth > MAX_DEPTH {
            return Err(format!("it is nested deeper than the limit of {MAX_DEPTH} levels"));
        }
        let left = self.nodes.checked_sub(1).zip(self.bytes.checked_sub(bytes));
        (self.nodes, self.bytes) =
            left.ok_or("with its aliases expanded, it is over the limit for its size")?;
        Ok(())
    }

    fn copy(&mut self, value: &Value, depth: usize) -> Result<Value, Cause> {
        self.charge(value, depth).map(|()| value.clone())
    }

    fn charge(&mut self, value: &Value, depth: usize) -> Result<(), Cause> {
        self.spend(depth, value.as_str().map_or(0, str::len))?;
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.charge(item, depth + 1)),
            Value::Object(fields) => fields.iter().try_for_each(|(key, value)| {
                self.spend(depth, key.len())?;
                self.charge(value, depth + 1)
            }),
            _ => Ok(()),
        }
    }
}
