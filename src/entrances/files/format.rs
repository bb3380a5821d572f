//! What kind of text a file holds: by its name, or else by its first lines.

use super::template::{self, Rendering};
use crate::manifest::yaml;
use crate::spark::launcher::Program;
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    /// YAML or JSON.
    Manifest,
    Settings,
    Script,
    /// It names a launcher, as a Makefile or a note may. It is no error if it does not parse.
    PerhapsScript,
    Python,
    Other,
}

/// As in `job.yaml.j2`, the extension before one of these tells what the file holds.
const OUTER_EXTENSIONS: [&str; 11] = [
    "j2", "jinja", "jinja2", "tpl", "tmpl", "template", "gotmpl", "in", "example", "sample", "txt",
];

impl TextKind {
    pub fn of(name: &str, text: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let mut extensions = name.trim_start_matches('.').split('.').skip(1).collect::<Vec<_>>();
        extensions.retain(|extension| !OUTER_EXTENSIONS.contains(extension));
        match extensions.last() {
            Some(&("yaml" | "yml" | "json")) => Self::Manifest,
            Some(&("conf" | "properties")) => Self::Settings,
            Some(&("sh" | "bash" | "ksh" | "zsh")) => Self::Script,
            Some(&("py" | "ipynb")) => Self::Python,
            Some(&("md" | "rst" | "adoc" | "html")) => Self::Other,
            Some(_) => Self::of_first_line(text).unwrap_or(Self::Other),
            None => Self::of_first_line(text).unwrap_or_else(|| Self::of_any_line(text)),
        }
    }

    /// A here-document is as often a message, or a program in another language.
    pub(super) fn of_here_document(text: &str) -> Self {
        match Self::of("", text) {
            Self::Manifest if !text.contains("kind") => Self::Other,
            format => format,
        }
    }

    pub(super) fn of_first_line(text: &str) -> Option<Self> {
        if let Some(shebang) = text.trim_start().strip_prefix("#!") {
            let mut words = shebang.lines().next()?.split(['/', ' ', '\t']);
            return Some(match words.find(|it| it.ends_with("sh") || it.starts_with("python")) {
                Some(word) if word.starts_with("python") => Self::Python,
                Some(_) => Self::Script,
                None => Self::Other,
            });
        }
        let mut lines = text.lines().map(str::trim);
        let first = lines.find(|line| !line.is_empty() && !line.starts_with('#'))?;
        let starts = ["---", "{", "[", "apiVersion:", "kind:", "metadata:"];
        if is_setting(first) {
            Some(Self::Settings)
        } else if starts.iter().any(|start| first.starts_with(start)) && text.contains("kind") {
            Some(Self::Manifest)
        } else {
            None
        }
    }

    fn of_any_line(text: &str) -> Self {
        if text.lines().any(is_setting) {
            Self::Settings
        } else if text.lines().any(|line| line.starts_with("kind:")) || !text::mentions_spark(text)
        {
            Self::Manifest
        } else if Program::is_named_in(text) {
            Self::PerhapsScript
        } else {
            Self::Other
        }
    }

    /// The text to read, line for line: without what editors add and what a template leaves open.
    pub(super) fn prepare<'a>(self, written: &'a str) -> (String, Rendering) {
        if matches!(self, Self::Python | Self::Other) {
            return Default::default();
        }
        // A blank after a script's `\` would end the command there, which nobody means.
        let tidy = |line: &'a str| match line.trim_end() {
            continued if continued.ends_with('\\') && self != Self::Settings => continued,
            _ => line,
        };
        let text: String = written.lines().flat_map(|line| [tidy(line), "\n"]).collect();
        match template::mask(&text) {
            Some(_) if self == Self::Manifest && yaml::is_json(&text) => {
                (text, Rendering::default())
            }
            Some(masked) => masked,
            None => (text, Rendering::default()),
        }
    }
}

/// `spark.executor.memory 2g`, and not `spark.read.csv(path)`.
fn is_setting(line: &str) -> bool {
    let key =
        line.split(|c: char| c.is_whitespace() || "=:".contains(c)).next().unwrap_or_default();
    key.starts_with("spark.") && key.len() < line.len() && !key.contains(['(', '"', '\''])
}
