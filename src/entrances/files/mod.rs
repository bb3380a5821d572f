//! Spark wherever a file keeps it: in manifests, templates, settings and scripts, and in the texts
//! that those hold. Nothing is run, and what cannot be judged is named.

mod clues;
mod format;
mod held;
mod outline;
mod spot;
pub mod template;

use std::rc::Rc;

use serde_json::Value;

pub use self::clues::Unjudged;
pub use self::format::Format;
use self::held::{Held, Sought};
pub use self::spot::Spot;
use self::spot::Text;
use super::{Kind, Reader, review};
use crate::manifest::{properties, yaml};
use crate::spark::Settings;
use crate::spark::launcher::{self, Program, Start};
use crate::spark::shell::{UNKNOWN, Unread};
use crate::text;

/// A script in a ConfigMap in an Argo step is three.
const MAX_NESTED_TEXTS: usize = 6;

/// One thing that a file holds.
pub struct Piece {
    pub spot: Spot,
    /// The kind and name of the outermost object that it is in.
    pub holder: Option<String>,
    /// The innermost that an object around it states.
    pub namespace: String,
    pub rendering: template::Rendering,
    pub content: Content,
}

pub enum Content {
    /// With whether it sizes Spark in a way that none of the other pieces stands for.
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
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Found {
    /// The user named it, and so must hear why it is of no use.
    Named,
    /// It lies in a folder or in another text, among much that is not Spark's.
    Nearby,
}

/// `name` is the file's, without its folder.
pub fn read(name: &str, text: &str, found: Found) -> Vec<Piece> {
    if found == Found::Nearby && !clues::may_matter(text) {
        return Vec::new();
    }
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    let mut reading =
        Reading { pieces: Vec::new(), bytes_left: text.len() * MAX_NESTED_TEXTS + (1 << 20) };
    let within = Within {
        found,
        holder: None,
        namespace: String::new(),
        rendering: template::Rendering::default(),
        depth: 0,
    };
    reading.text(Format::of(name, text), text, spot::Start::Line(1), &within);
    reading.pieces
}

/// `Deployment etl`, as far as the object says.
pub fn title(kind: &str, name: &str) -> String {
    let title = format!("{} {}", text::name(kind), text::name(name));
    title.trim_end().replace(UNKNOWN, "{{...}}")
}

struct Reading {
    pieces: Vec<Piece>,
    /// For all texts together, since an alias or a variable can repeat one many times.
    bytes_left: usize,
}

/// What is known of a text from those around it.
#[derive(Clone)]
struct Within {
    found: Found,
    holder: Option<String>,
    namespace: String,
    rendering: template::Rendering,
    depth: usize,
}

impl Within {
    fn inner(&self) -> Self {
        Self { found: Found::Nearby, depth: self.depth + 1, ..self.clone() }
    }
}

impl Reading {
    fn text(&mut self, format: Format, written: &str, start: spot::Start, within: &Within) {
        self.bytes_left = self.bytes_left.saturating_sub(written.len());
        let is_within_limits = within.depth < MAX_NESTED_TEXTS && self.bytes_left > 0;
        let format = if is_within_limits { format } else { Format::Other };
        let (plain, rendering) = format.prepare(written);
        let within = Within { rendering: within.rendering.and(rendering), ..within.clone() };
        let text = Rc::new(Text::new(plain, start));
        let before = self.pieces.len();
        match format {
            Format::Manifest => self.manifests(&text, &within),
            Format::Settings => self.settings(&text, &within),
            Format::Script => self.script(&text, &within, true),
            Format::PerhapsScript => self.script(&text, &within, false),
            Format::Python | Format::Other => {}
        }
        // An object answers for itself, once it is known whether it has a subject.
        let has_verdict = |piece: &Piece| match &piece.content {
            Content::UnreadScript(_) => false,
            Content::Object { sizes_spark, .. } => *sizes_spark || format == Format::Manifest,
            _ => true,
        };
        if !self.pieces[before..].iter().any(has_verdict) {
            self.unjudged(Spot::whole(&text), &within, format, written);
        }
    }

    fn unjudged(&mut self, spot: Spot, within: &Within, format: Format, text: &str) {
        if let Some(unjudged) = Unjudged::of(format, within.rendering.is_template, text) {
            self.push(spot, within, Content::Unjudged(unjudged));
        }
    }

    fn push(&mut self, spot: Spot, within: &Within, content: Content) {
        let Within { holder, namespace, rendering, .. } = within.clone();
        self.pieces.push(Piece { spot, holder, namespace, rendering, content });
    }

    fn fault(&mut self, text: &Rc<Text>, within: &Within, error: yaml::SyntaxError) {
        let line = usize::try_from(error.line).unwrap_or(1);
        self.push(Spot::lines(text, line..=line), within, Content::Fault(error.cause));
    }

    fn settings(&mut self, text: &Rc<Text>, within: &Within) {
        let content = match properties::parse(&text.content) {
            // HOCON and TOML have Spark's keys too, and quote their values.
            Ok(pairs) if within.found == Found::Nearby && clues::has_quoted_sizes(&pairs) => return,
            Ok(pairs) => match pairs.into_iter().collect::<Settings>() {
                settings if settings.is_empty() => return,
                settings => Content::Settings(settings),
            },
            Err(error) => return self.fault(text, within, error),
        };
        self.push(Spot::whole(text), within, content);
    }

    fn script(&mut self, text: &Rc<Text>, within: &Within, is_certain: bool) {
        let names_launcher = Program::is_named_in(&text.content);
        let may_hold_spark = text.content.contains("<<") && text::mentions_spark(&text.content);
        if !names_launcher && !may_hold_spark {
            return;
        }
        let found = launcher::in_script(&text.content);
        for start in found.starts.into_iter().filter(|start| start.program.submits()) {
            self.push(Spot::lines(text, start.lines.clone()), within, Content::Command(start));
        }
        for document in found.here_documents {
            let format = Format::of_here_document(&document.text);
            if format != Format::Other {
                self.text(format, &document.text, text.start_of(document.line), &within.inner());
            }
        }
        if let Some(unread) = found.unread.filter(|_| is_certain && names_launcher) {
            let line = if let Unread::Syntax { line } = unread { line } else { 1 };
            self.push(Spot::lines(text, line..=line), within, Content::UnreadScript(unread));
        }
    }

    fn manifests(&mut self, text: &Rc<Text>, within: &Within) {
        let content = &text.content;
        if within.found == Found::Nearby && !clues::may_hold_object(content) {
            return;
        }
        let items = match yaml::items(content) {
            Ok(items) => items,
            // A text in an object need not be YAML at all, and a template only once it is rendered.
            Err(_) if within.depth > 0 => return,
            Err(error) if within.rendering.is_template => {
                let line = usize::try_from(error.line).unwrap_or(1);
                let within = Within { holder: Some(format!("line {line}")), ..within.clone() };
                return self.unjudged(
                    Spot::lines(text, line..=line),
                    &within,
                    Format::Manifest,
                    content,
                );
            }
            Err(_) if within.found == Found::Nearby && !clues::states_kind(content) => return,
            Err(error) => return self.fault(text, within, error),
        };
        for yaml::Item { line, path, value } in items {
            let spot = Spot::field(text, line, path);
            match value {
                Value::Object(_) => self.object(value, spot, within),
                Value::Null => {}
                _ if within.found == Found::Named && !text::mentions_spark(content) => {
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
            // Its fields are an operator's, whose meaning is not ours to guess.
            None if kind.contains("Spark") => Sought::Nothing,
            None => Sought::Everything,
            Some(Reader::ConfigMap | Reader::Templates(_)) => Sought::Texts,
            Some(_) => Sought::Nothing,
        };
        let held::Search { held, sizes_spark, .. } = held::search(&manifest, sought);

        let own_title =
            (!kind.is_empty()).then(|| title(&kind, &field(&manifest["metadata"]["name"])));
        let mut inner = Within { holder: within.holder.clone().or(own_title), ..within.inner() };
        if let Some(namespace) = manifest["metadata"]["namespace"].as_str() {
            inner.namespace = namespace.into();
        }
        for (path, held) in held {
            let spot = spot.inner(path);
            match held {
                Held::Object(_) if inner.depth >= MAX_NESTED_TEXTS => {}
                Held::Object(object) => self.object(object, spot, &inner),
                Held::Settings(settings) => self.push(spot, &inner, Content::Settings(settings)),
                Held::Text(format, text) => self.text(format, text, spot.start_of_text(), &inner),
            }
        }
        self.push(spot, within, Content::Object { manifest, sizes_spark });
    }
}
