//! Spark wherever a file keeps it: in manifests, templates, settings and scripts, and in the texts
//! that those hold. Nothing is run, and what cannot be judged is named.

mod clues;
mod format;
mod held;
mod outline;
mod spot;
pub mod template;

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::rc::Rc;

use serde_json::Value;

pub use self::clues::{Unjudged, describe_a_job, may_size_anything};
pub use self::format::TextKind;
use self::held::{Nested, Sought};
use self::spot::FileText;
pub use self::spot::Spot;
use super::{Kind, Reader, review};
use crate::manifest::{properties, yaml};
use crate::spark::Settings;
use crate::spark::launcher::{self, Program, Start};
use crate::spark::shell::{UNKNOWN, Unread};
use crate::text;

/// A script in a ConfigMap in a workflow's step is three texts deep.
const MAX_NESTED_TEXTS: usize = 6;
/// Readers copy parts of an object. The API server stores none that is this large.
const MAX_OBJECT_VALUES: usize = 100_000;
const TOO_MANY_VALUES: &str = "an object holds more than the limit of 100,000 values";

/// One thing that a file holds.
pub struct Piece {
    pub spot: Spot,
    pub within: Within,
    pub content: Content,
}

pub enum Content {
    /// `sizes_spark` is true if it names a Spark size in a part that did not become a piece itself.
    Object {
        manifest: Value,
        sizes_spark: bool,
    },
    Settings(Settings),
    Command(Start),
    UnreadScript(Unread),
    Unjudged(Unjudged),
    /// Why the file, or a part of it, is not what it should be.
    Fault(String),
}

/// How a file came to be read.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Reached {
    /// The user named it, so whatever is wrong with it is reported.
    #[default]
    Named,
    /// It lies in a folder or in another text, among much that is not Spark's.
    Nearby,
}

/// Takes each piece as it is found, and says whether to read on.
pub type Sink<'a> = &'a mut dyn FnMut(Piece) -> ControlFlow<()>;

/// `name` is the file's, without its folder.
pub fn read(name: &str, text: &str, reached: Reached, sink: Sink) {
    if reached == Reached::Nearby && !clues::may_matter(text) {
        return;
    }
    let text: Cow<str> = if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    };
    let mut reading = Reading {
        sink,
        is_stopped: false,
        yaml: yaml::FileReader::default(),
        bytes_left: text.len() * MAX_NESTED_TEXTS + (1 << 20),
        answers: 0,
        objects: 0,
    };
    let within = Within { reached, ..Within::default() };
    reading.text(TextKind::of(name, &text), &text, spot::TextStart::Line(1), &within);
}

/// `Deployment etl`, as far as the object says.
pub fn title(kind: &str, name: &str) -> String {
    let title = format!("{} {}", text::name(kind), text::name(name));
    title.trim_end().replace(UNKNOWN, "{{...}}")
}

struct Reading<'a> {
    sink: Sink<'a>,
    is_stopped: bool,
    yaml: yaml::FileReader,
    /// How many pieces so far will be judged, or reported as not judged.
    answers: usize,
    /// How many were objects. The caller reports those that hold nothing to judge.
    objects: usize,
    /// How much more text may be read. An alias or a variable can repeat one text many times.
    bytes_left: usize,
}

/// What is known of a piece from the file, the texts and the objects around it.
#[derive(Clone, Default)]
pub struct Within {
    pub reached: Reached,
    /// The kind and name of the outermost object.
    pub holder: Option<String>,
    /// The namespace of the nearest object that states one.
    pub namespace: String,
    pub rendering: template::Rendering,
    depth: usize,
}

impl Within {
    fn inner(&self) -> Self {
        Self { reached: Reached::Nearby, depth: self.depth + 1, ..self.clone() }
    }
}

impl Reading<'_> {
    fn text(&mut self, format: TextKind, written: &str, start: spot::TextStart, within: &Within) {
        if self.is_stopped {
            return;
        }
        self.bytes_left = self.bytes_left.saturating_sub(written.len());
        let is_within_limits = within.depth < MAX_NESTED_TEXTS && self.bytes_left > 0;
        let format = if is_within_limits { format } else { TextKind::Other };
        let (plain, rendering) = format.prepare(written);
        let within = Within { rendering: within.rendering.and(rendering), ..within.clone() };
        let text = Rc::new(FileText::new(plain, start));
        let (answers, objects) = (self.answers, self.objects);
        match format {
            TextKind::Manifest => self.manifests(&text, &within),
            TextKind::Settings => self.settings(&text, &within),
            TextKind::Script => self.script(&text, &within, true),
            TextKind::PerhapsScript => self.script(&text, &within, false),
            TextKind::Python | TextKind::Other => {}
        }
        if self.answers == answers && (self.objects == objects || format != TextKind::Manifest) {
            self.unjudged(Spot::whole(&text), &within, format, written);
        }
    }

    fn unjudged(&mut self, spot: Spot, within: &Within, format: TextKind, text: &str) {
        if let Some(unjudged) = Unjudged::of(format, within.rendering.is_template, text) {
            self.push(spot, within, Content::Unjudged(unjudged));
        }
    }

    fn push(&mut self, spot: Spot, within: &Within, content: Content) {
        self.objects += usize::from(matches!(content, Content::Object { .. }));
        self.answers += usize::from(!matches!(
            content,
            Content::UnreadScript(_) | Content::Object { sizes_spark: false, .. }
        ));
        self.is_stopped = self.is_stopped
            || (self.sink)(Piece { spot, within: within.clone(), content }).is_break();
    }

    fn fault(&mut self, text: &Rc<FileText>, within: &Within, error: yaml::SyntaxError) {
        self.push(Spot::on_line(text, error.line), within, Content::Fault(error.cause));
    }

    fn settings(&mut self, text: &Rc<FileText>, within: &Within) {
        let content = match properties::parse(&text.content) {
            // HOCON and TOML have Spark's keys too, and quote their values.
            Ok(pairs) if within.reached == Reached::Nearby && clues::has_quoted_sizes(&pairs) => {
                return;
            }
            Ok(pairs) => match pairs.into_iter().collect::<Settings>() {
                settings if settings.is_empty() => return,
                settings => Content::Settings(settings),
            },
            Err(error) => return self.fault(text, within, error),
        };
        self.push(Spot::whole(text), within, content);
    }

    fn script(&mut self, text: &Rc<FileText>, within: &Within, is_certain: bool) {
        let names_launcher = Program::is_named_in(&text.content);
        let may_hold_spark = text.content.contains("<<") && text::mentions_spark(&text.content);
        if !names_launcher && !may_hold_spark {
            return;
        }
        let found = launcher::in_script(&text.content);
        let is_job =
            |start: &Start| start.program.submits() && (is_certain || start.has_job_arguments());
        for start in found.starts.into_iter().filter(is_job) {
            self.push(Spot::lines(text, start.lines.clone()), within, Content::Command(start));
        }
        for document in found.here_documents {
            let format = TextKind::of_here_document(&document.text);
            if format != TextKind::Other {
                self.text(format, &document.text, text.start_of(document.line), &within.inner());
            }
        }
        if let Some(unread) = found.unread.filter(|_| is_certain && names_launcher) {
            let line = if let Unread::Syntax { line } = unread { line } else { 1 };
            self.push(Spot::on_line(text, line), within, Content::UnreadScript(unread));
        }
    }

    fn manifests(&mut self, text: &Rc<FileText>, within: &Within) {
        let content = &text.content;
        if within.reached == Reached::Nearby && !clues::may_hold_object(content) {
            return;
        }
        let items = match self.yaml.items(content) {
            Ok(items) => items,
            // A text in an object need not be YAML at all, and a template only once it is rendered.
            Err(_) if within.depth > 0 => return,
            Err(yaml::SyntaxError { line, .. }) if within.rendering.is_template => {
                let within = Within { holder: Some(format!("line {line}")), ..within.clone() };
                return self.unjudged(
                    Spot::on_line(text, line),
                    &within,
                    TextKind::Manifest,
                    content,
                );
            }
            Err(_) if within.reached == Reached::Nearby && !clues::states_kind(content) => return,
            Err(error) => return self.fault(text, within, error),
        };
        for yaml::Item { line, path, value } in items {
            if self.is_stopped {
                return;
            }
            let spot = Spot::field(text, line, path);
            match value {
                Value::Object(_) if count_values(&value) > MAX_OBJECT_VALUES => {
                    self.push(spot, within, Content::Fault(TOO_MANY_VALUES.into()));
                }
                Value::Object(_) => self.object(value, spot, within),
                Value::Null => {}
                _ if within.reached == Reached::Named && !text::mentions_spark(content) => {
                    let fault = "expected a Kubernetes object, a script or Spark settings";
                    return self.push(spot, within, Content::Fault(fault.into()));
                }
                _ => {}
            }
        }
    }

    fn object(&mut self, mut manifest: Value, spot: Spot, within: &Within) {
        if within.rendering.has_gaps {
            template::leave_limits_open(&mut manifest);
        }
        let field = |value: &'_ Value| value.as_str().unwrap_or_default().to_owned();
        let kind = field(&manifest["kind"]);
        let reader = Kind::stated(&field(&manifest["apiVersion"]), &kind).map(|kind| kind.reader);
        let sought = match reader {
            _ if kind == review::KIND => Sought::Nothing,
            // Some other operator's kind: what its fields mean is not known.
            None if kind.contains("Spark") => Sought::Nothing,
            None => Sought::Everything,
            Some(Reader::ConfigMap | Reader::Templates(_)) => Sought::Texts,
            Some(_) => Sought::Nothing,
        };
        let held::Contents { held, sizes_spark, .. } = held::search(&mut manifest, sought);

        let own_title =
            (!kind.is_empty()).then(|| title(&kind, &field(&manifest["metadata"]["name"])));
        let mut inner = Within { holder: within.holder.clone().or(own_title), ..within.inner() };
        if let Some(namespace) = manifest["metadata"]["namespace"].as_str() {
            inner.namespace = text::name(namespace).into();
        }
        for (path, held) in held {
            let spot = spot.inner(path);
            match held {
                Nested::Object(_) if inner.depth >= MAX_NESTED_TEXTS => {}
                Nested::Object(object) => self.object(object, spot, &inner),
                Nested::Settings(settings) => self.push(spot, &inner, Content::Settings(settings)),
                Nested::Text(format, text) => {
                    self.text(format, &text, spot.start_of_text(), &inner);
                }
            }
        }
        self.push(spot, within, Content::Object { manifest, sizes_spark });
    }
}

fn count_values(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count_values).sum(),
        Value::Object(fields) => fields.values().map(count_values).sum(),
        _ => 0,
    }
}
