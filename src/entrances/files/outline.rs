//! The line of each field in a YAML or JSON text.

use std::collections::BTreeMap;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use crate::spark::launcher::Program;

const MAX_DEPTH: usize = 128;

#[derive(Default)]
pub struct Field {
    /// That of its key, if it has one.
    pub line: usize,
    pub last_line: usize,
    /// For a `|` block, whose lines stand in the file as they are: the first of them.
    pub block_line: Option<usize>,
    /// It holds one of Spark's variables or launchers.
    pub has_spark: bool,
    /// A list's are under their indices.
    pub children: BTreeMap<String, Field>,
}

/// A map or a list that is being read.
struct Open {
    field: Field,
    is_map: bool,
    /// The key and its line, until its value has been read.
    key: Option<(String, usize)>,
}

/// The root of each document, as far as the text can be read.
pub fn documents(text: &str) -> Vec<Field> {
    let (mut documents, mut open) = (Vec::new(), Vec::<Open>::new());
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let line = span.start.line();
        let mut field = Field { line, last_line: span.end.line(), ..Field::default() };
        let mut text = String::new();
        match event {
            Event::MappingStart(..) | Event::SequenceStart(..) if open.len() == MAX_DEPTH => break,
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                let is_map = matches!(event, Event::MappingStart(..));
                open.push(Open { field, is_map, key: None });
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => {
                field = open.pop().map_or(field, |closed| closed.field);
            }
            Event::Scalar(value, style, ..) => {
                // The parser's span starts after a block's first blank lines.
                let blank_lines = value.bytes().take_while(|&byte| byte == b'\n').count();
                field.block_line =
                    (style == ScalarStyle::Literal).then(|| line.saturating_sub(blank_lines));
                field.has_spark = value.starts_with("SPARK_") || Program::is_named_in(&value);
                text = value.into();
            }
            Event::Alias(_) => {}
            _ => continue,
        }
        match open.last_mut() {
            Some(parent) => parent.add(field, text),
            None => documents.push(field),
        }
    }
    documents
}

impl Open {
    fn add(&mut self, field: Field, text: String) {
        let (key, line) = match self.key.take() {
            Some(key) => key,
            None if self.is_map => return self.key = Some((text, field.line)),
            None => (self.field.children.len().to_string(), field.line),
        };
        self.field.last_line = self.field.last_line.max(field.last_line);
        self.field.has_spark |= field.has_spark;
        self.field.children.insert(key, Field { line, ..field });
    }
}

impl Field {
    /// The deepest field along `path`, and how many of its steps were found.
    pub fn follow(&self, path: &[impl AsRef<str>]) -> (&Self, usize) {
        let mut field = self;
        for (found, step) in path.iter().enumerate() {
            match field.children.get(step.as_ref()) {
                Some(child) => field = child,
                None => return (field, found),
            }
        }
        (field, path.len())
    }

    /// The container that runs Spark. Spark puts its own after the sidecars.
    pub fn spark_container(&self) -> Option<&Self> {
        let Some(containers) = self.children.get("containers") else {
            let inner = self.children.iter().filter(|(key, _)| *key != "metadata");
            return inner.into_iter().find_map(|(_, child)| child.spark_container());
        };
        containers.children.values().max_by_key(|container| (container.has_spark, container.line))
    }
}
