//! Where in its file a piece stands, and on which line each of its values.

use std::cell::OnceCell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::outline::{self, Outline};
use crate::manifest::yaml::Path;
use crate::workload::Place;

/// A file's text, or one that it holds.
pub struct FileText {
    pub content: String,
    start: TextStart,
    /// Only some outputs need lines, so the text is not parsed for them until then.
    documents: OnceCell<Vec<Outline>>,
    line_starts: OnceCell<Vec<usize>>,
}

/// How a text lies in its file.
#[derive(Clone, Copy)]
pub enum TextStart {
    /// Line for line, from this one.
    Line(usize),
    /// Quoted or folded, so that only its field's line is known.
    Folded(usize),
}

#[derive(Clone)]
pub struct Spot {
    text: Rc<FileText>,
    extent: Extent,
}

#[derive(Clone)]
enum Extent {
    Lines(RangeInclusive<usize>),
    /// The line of a document, and the keys and indices that lead into it.
    Field(usize, Path),
}

impl FileText {
    pub fn new(content: String, start: TextStart) -> Self {
        Self { content, start, documents: OnceCell::new(), line_starts: OnceCell::new() }
    }

    /// The start of an inner text that begins on this line.
    pub fn start_of(&self, line: usize) -> TextStart {
        match self.start {
            TextStart::Line(_) => TextStart::Line(self.in_file(line)),
            folded @ TextStart::Folded(_) => folded,
        }
    }

    fn in_file(&self, line: usize) -> usize {
        match self.start {
            TextStart::Line(first) => first + line.saturating_sub(1),
            TextStart::Folded(only) => only,
        }
    }

    /// The last of these lines that has `name` as a whole word, outside a comment.
    fn find(&self, name: &str, lines: RangeInclusive<usize>) -> Option<usize> {
        // JSON may have a thousand objects on one line.
        if lines.start() == lines.end() {
            return Some(*lines.start());
        }
        let starts = self.line_starts.get_or_init(|| {
            [0].into_iter().chain(self.content.match_indices('\n').map(|(at, _)| at + 1)).collect()
        });
        let has_name = |number: &usize| {
            let line = self.content[starts[number - 1]..].lines().next().unwrap_or_default();
            let in_word = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
            !line.trim_start().starts_with('#') && line.split(|c| !in_word(c)).any(|it| it == name)
        };
        (*lines.start().max(&1)..=*lines.end().min(&starts.len())).rev().find(has_name)
    }
}

impl Spot {
    pub(super) fn whole(text: &Rc<FileText>) -> Self {
        Self::lines(text, 1..=usize::MAX)
    }

    pub(super) fn on_line(text: &Rc<FileText>, line: usize) -> Self {
        Self::lines(text, line..=line)
    }

    pub(super) fn lines(text: &Rc<FileText>, lines: RangeInclusive<usize>) -> Self {
        Self { text: text.clone(), extent: Extent::Lines(lines) }
    }

    pub(super) fn field(text: &Rc<FileText>, document: usize, path: Path) -> Self {
        Self { text: text.clone(), extent: Extent::Field(document, path) }
    }

    pub(super) fn inner(&self, steps: Path) -> Self {
        let mut inner = self.clone();
        if let Extent::Field(_, path) = &mut inner.extent {
            path.extend(steps);
        }
        inner
    }

    /// How the text that this field holds lies in the file.
    pub(super) fn start_of_text(&self) -> TextStart {
        match self.outline() {
            Some(Outline { block_line: Some(line), .. }) => self.text.start_of(*line),
            field => TextStart::Folded(field.map_or(self.line(), |it| self.text.in_file(it.line))),
        }
    }

    /// Its first line in the file. An item of a list has the line of the whole list.
    pub fn line(&self) -> usize {
        self.text.in_file(match &self.extent {
            Extent::Lines(lines) => *lines.start(),
            Extent::Field(document, _) => *document,
        })
    }

    /// The line on which `place` is written, or else that of the nearest thing around it.
    pub fn line_of(&self, place: Option<&Place>) -> usize {
        let found = match (&self.extent, self.outline()) {
            (Extent::Lines(lines), _) => {
                place.and_then(|it| self.text.find(&name(it), lines.clone()))
            }
            (_, Some(object)) => {
                place.and_then(|it| self.in_object(object, it)).or(Some(object.line))
            }
            (_, None) => None,
        };
        found.map_or_else(|| self.line(), |line| self.text.in_file(line))
    }

    fn in_object(&self, object: &Outline, place: &Place) -> Option<usize> {
        // A workflow's lone container is judged as a pod, so the object may be the container itself.
        let container = object.spark_container().unwrap_or(object);
        if let Place::Field(path) | Place::Count(path) = place {
            let steps = steps(path);
            let found = [container.follow(&steps), object.follow(&steps)];
            return found.into_iter().max_by_key(|&(_, depth)| depth).map(|(field, _)| field.line);
        }
        let within = |field: &Outline| self.text.find(&name(place), field.line..=field.last_line);
        within(container).or_else(|| within(object))
    }

    fn outline(&self) -> Option<&Outline> {
        let Extent::Field(line, path) = &self.extent else { return None };
        let documents = self.text.documents.get_or_init(|| outline::documents(&self.text.content));
        let document = documents.get(documents.partition_point(|it| it.last_line < *line))?;
        Some(document.follow(path).0)
    }
}

fn name(place: &Place) -> String {
    match place {
        Place::JvmFlag(_, options) => name(options),
        Place::Template(role, _) => crate::spark::keys::of(*role).template.into(),
        _ => place.name().into(),
    }
}

/// The keys and indices in a path such as `spec.sparkConf["a.b"]` or `containers[0]`.
fn steps(path: &str) -> Vec<&str> {
    let parts = path.split('"').enumerate();
    let steps = parts.flat_map(|(index, part)| match index % 2 {
        0 => part.split(['.', '[', ']']).collect(),
        _ => vec![part],
    });
    steps.filter(|step| !step.is_empty()).collect()
}
