//! Texts with `{{ ... }}` and `{% ... %}` in them, as Helm, Airflow and Argo write them.
//!
//! Nothing is rendered. A value becomes unknown, and of each condition the first branch is read.

use serde_json::{Value, json};

use crate::spark::shell::UNKNOWN;

/// What was assumed to read a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rendering {
    pub is_template: bool,
    /// Some fields are there only under a condition.
    pub has_conditions: bool,
    /// Whole fields are filled in or were left out, so one that is absent here may still be set.
    pub has_gaps: bool,
}

impl Rendering {
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            is_template: self.is_template || other.is_template,
            has_conditions: self.has_conditions || other.has_conditions,
            has_gaps: self.has_gaps || other.has_gaps,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tag {
    Value,
    /// A value that is a map or a list.
    Fields,
    Open,
    Else,
    End,
    /// A comment or an assignment.
    Silent,
}

enum Token<'a> {
    Text(&'a str),
    Tag(Tag),
}

/// The text without its tags, with every line where it was. `None` if it has no tag.
pub fn mask(text: &str) -> Option<(String, Rendering)> {
    if !text.contains("{{") && !text.contains("{%") {
        return None;
    }
    let mut masked = Masked::default();
    let mut lexer = Lexer { rest: text, unclosed: [false; 2] };
    while !lexer.rest.is_empty() {
        let (tokens, line_breaks) = lexer.line();
        masked.line(&tokens);
        masked.text.push_str(&"\n".repeat(line_breaks));
    }
    masked.rendering.is_template.then_some((masked.text, masked.rendering))
}

/// Makes each limit that a container lacks unknown, or a LimitRange's default would stand in for it.
pub(super) fn leave_limits_open(manifest: &mut Value) {
    let Value::Object(fields) = manifest else { return };
    for (key, value) in fields {
        match value {
            Value::Array(containers) if matches!(key.as_str(), "containers" | "initContainers") => {
                for container in containers {
                    fill_in(container, &["resources", "limits", "cpu"]);
                    fill_in(container, &["resources", "limits", "memory"]);
                }
            }
            _ => leave_limits_open(value),
        }
    }
}

fn fill_in(value: &mut Value, path: &[&str]) {
    if value.is_null() {
        *value = if path.is_empty() { UNKNOWN.into() } else { json!({}) };
    }
    if let (Value::Object(fields), [key, rest @ ..]) = (value, path) {
        fill_in(fields.entry(*key).or_insert(Value::Null), rest);
    }
}

#[derive(Default)]
struct Masked {
    text: String,
    rendering: Rendering,
    depth: usize,
    /// The depth of the condition whose other branches are being left out.
    skipping: Option<usize>,
}

impl Masked {
    fn line(&mut self, tokens: &[Token]) {
        let has_text =
            |token: &Token| matches!(token, Token::Text(text) if !text.trim().is_empty());
        let stands_alone = !tokens.iter().any(has_text);
        for token in tokens {
            self.rendering.is_template |= matches!(token, Token::Tag(_));
            let was_read = self.skipping.is_none();
            let shown = match *token {
                Token::Text(text) => text,
                Token::Tag(Tag::Silent) => "",
                Token::Tag(Tag::Value) if !stands_alone => UNKNOWN,
                Token::Tag(Tag::Value | Tag::Fields) => {
                    self.rendering.has_gaps |= was_read;
                    ""
                }
                Token::Tag(control) => {
                    self.follow(control, stands_alone);
                    // Within a line, a condition chooses between values.
                    if control == Tag::Else && !stands_alone { UNKNOWN } else { "" }
                }
            };
            if was_read {
                self.text.push_str(shown);
            }
        }
    }

    fn follow(&mut self, control: Tag, stands_alone: bool) {
        match control {
            Tag::Open => {
                self.depth += 1;
                self.rendering.has_conditions = true;
            }
            Tag::Else => {
                self.rendering.has_gaps |= stands_alone;
                self.skipping.get_or_insert(self.depth);
            }
            _ => {
                self.skipping.take_if(|depth| *depth >= self.depth);
                self.depth = self.depth.saturating_sub(1);
            }
        }
    }
}

const DELIMITERS: [(&str, &str); 2] = [("{{", "}}"), ("{%", "%}")];

struct Lexer<'a> {
    rest: &'a str,
    /// For each pair of delimiters: none closes from here on, so it need not be sought again.
    unclosed: [bool; 2],
}

impl<'a> Lexer<'a> {
    /// The next line's tokens, and how many line breaks it took, as a tag may span several.
    fn line(&mut self) -> (Vec<Token<'a>>, usize) {
        let (mut tokens, mut line_breaks) = (Vec::new(), 0);
        loop {
            let (text, rest) =
                self.rest.split_at(self.rest.find(['{', '\n']).unwrap_or(self.rest.len()));
            tokens.push(Token::Text(text));
            self.rest = rest;
            if !rest.starts_with('{') {
                self.rest = rest.get(1..).unwrap_or_default();
                return (tokens, line_breaks + usize::from(!rest.is_empty()));
            }
            if let Some((inside, is_statement)) = self.tag() {
                line_breaks += inside.matches('\n').count();
                tokens.push(Token::Tag(classify(inside, is_statement)));
            } else {
                tokens.push(Token::Text("{"));
                self.rest = &rest[1..];
            }
        }
    }

    fn tag(&mut self) -> Option<(&'a str, bool)> {
        let kind = DELIMITERS.iter().position(|(open, _)| self.rest.starts_with(open))?;
        if self.unclosed[kind] {
            return None;
        }
        let split = self.rest[2..].split_once(DELIMITERS[kind].1);
        self.unclosed[kind] = split.is_none();
        let inside;
        (inside, self.rest) = split?;
        Some((inside, kind == 1))
    }
}

/// `is_statement` is for Jinja's `{% ... %}`, which prints nothing unless it includes a file.
fn classify(inside: &str, is_statement: bool) -> Tag {
    let inside = inside.trim_matches(|c: char| c.is_whitespace() || c == '-');
    let mut words = inside.split(|c: char| c.is_whitespace() || c == '(');
    let makes_fields =
        ["toYaml", "to_yaml", "to_nice_yaml", "indent"].iter().any(|it| inside.contains(it));
    match words.next().unwrap_or_default() {
        "if" | "range" | "with" | "for" | "define" | "block" | "macro" => Tag::Open,
        "else" | "elif" => Tag::Else,
        "end" | "endif" | "endfor" | "endwith" | "endblock" | "endmacro" => Tag::End,
        "include" if is_statement => Tag::Fields,
        word if is_statement || word.starts_with("/*") => Tag::Silent,
        word if word.starts_with('$') && matches!(words.next(), Some(":=" | "=")) => Tag::Silent,
        _ if makes_fields => Tag::Fields,
        _ => Tag::Value,
    }
}
