//! The line of each field in a YAML or JSON text.

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Span};

use crate::spark::launcher::Program;

/// Where a value stands in its text.
#[derive(Default)]
pub struct Outline {
    /// Its key in a map, or its index in a list.
    key: String,
    /// The line of its key, if it has one.
    pub line: usize,
    pub last_line: usize,
    /// The first line of a `|` block, whose lines stand in the file unchanged.
    pub block_line: Option<usize>,
    /// It holds one of Spark's variables or launchers.
    has_spark: bool,
    /// Sorted by key.
    children: Vec<Outline>,
}

/// The root of each document. `text` has been parsed before, so its depth is within limits.
pub fn documents(text: &str) -> Vec<Outline> {
    let mut events = Parser::new_from_str(text).map_while(Result::ok);
    std::iter::from_fn(|| next_value(&mut events)).collect()
}

/// `None` at the end of a map, a list or the text. A scalar comes with its own text as its key.
fn next_value<'a>(events: &mut impl Iterator<Item = (Event<'a>, Span)>) -> Option<Outline> {
    loop {
        let (event, span) = events.next()?;
        let line = span.start.line();
        let mut value = Outline { line, last_line: span.end.line(), ..Outline::default() };
        match event {
            Event::MappingStart(..) => {
                while let Some(Outline { key, line, .. }) = next_value(events) {
                    value.add(Outline { key, line, ..next_value(events)? });
                }
            }
            Event::SequenceStart(..) => {
                while let Some(item) = next_value(events) {
                    value.add(Outline { key: value.children.len().to_string(), ..item });
                }
            }
            Event::Scalar(text, style, ..) => {
                // The parser's span starts after a block's first blank lines.
                let blank_lines = text.bytes().take_while(|&byte| byte == b'\n').count();
                value.block_line =
                    (style == ScalarStyle::Literal).then(|| line.saturating_sub(blank_lines));
                value.has_spark = text.starts_with("SPARK_") || Program::is_named_in(&text);
                value.key = text.into();
            }
            Event::Alias(_) => {}
            Event::MappingEnd | Event::SequenceEnd => return None,
            _ => continue,
        }
        value.children.sort_by(|a, b| a.key.cmp(&b.key));
        value.children.shrink_to_fit();
        return Some(value);
    }
}

impl Outline {
    fn add(&mut self, child: Self) {
        self.last_line = self.last_line.max(child.last_line);
        self.has_spark |= child.has_spark;
        self.children.push(child);
    }

    /// Of two equal keys the last wins.
    fn child(&self, key: &str) -> Option<&Self> {
        let end = self.children.partition_point(|child| child.key.as_str() <= key);
        self.children[..end].last().filter(|child| child.key == key)
    }

    /// The deepest value along `path`, and how many of its steps were found.
    pub fn follow(&self, path: &[impl AsRef<str>]) -> (&Self, usize) {
        let child = path.first().and_then(|step| self.child(step.as_ref()));
        child.map(|it| it.follow(&path[1..])).map_or((self, 0), |(it, found)| (it, found + 1))
    }

    /// The container that runs Spark. Spark puts its own after the sidecars.
    pub fn spark_container(&self) -> Option<&Self> {
        let Some(containers) = self.child("containers") else {
            let mut inner = self.children.iter().filter(|child| child.key != "metadata");
            return inner.find_map(Self::spark_container);
        };
        containers.children.iter().max_by_key(|container| (container.has_spark, container.line))
    }
}
