//! Texts with `{{ ... }}` and `{% ... %}` in them, as Helm, Airflow and Argo write them, or with the
//! `{NAME}`, `@NAME@` and `%NAME%` of a script that fills them in.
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
    if !text.contains(['{', '@', '%']) {
        return None;
    }
    let mut masked = Masked::default();
    let mut lexer = Lexer { text, at: 0, unclosed: [false; 2] };
    while lexer.at < text.len() {
        let (tokens, line_breaks) = lexer.line();
        masked.line(&tokens);
        masked.text.push_str(&"\n".repeat(line_breaks));
    }
    masked.rendering.is_template.then_some((masked.text, masked.rendering))
}

/// Marks each limit that a container lacks as unknown, since the template may fill it in. Otherwise
/// a LimitRange's default would be taken for it.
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
    text: &'a str,
    at: usize,
    /// For each pair of delimiters: none closes from here on, so it need not be sought again.
    unclosed: [bool; 2],
}

impl<'a> Lexer<'a> {
    /// The next line's tokens, and how many line breaks it took, as a tag may span several.
    fn line(&mut self) -> (Vec<Token<'a>>, usize) {
        let (mut tokens, mut line_breaks, mut start) = (Vec::new(), 0, self.at);
        loop {
            let rest = &self.text[self.at..];
            self.at += rest.find(['{', '@', '%', '\n']).unwrap_or(rest.len());
            let (text, rest) = (Token::Text(&self.text[start..self.at]), &self.text[self.at..]);
            if !rest.starts_with(['{', '@', '%']) {
                tokens.push(text);
                self.at += 1;
                return (tokens, line_breaks + usize::from(!rest.is_empty()));
            }
            match self.delimited(rest).or_else(|| self.placeholder(rest)) {
                Some((tag, length)) => {
                    tokens.extend([text, Token::Tag(tag)]);
                    line_breaks += rest[..length].matches('\n').count();
                    self.at += length;
                    start = self.at;
                }
                None => self.at += 1,
            }
        }
    }

    /// The `{{ ... }}` or `{% ... %}` that starts `rest`, and its length.
    fn delimited(&mut self, rest: &str) -> Option<(Tag, usize)> {
        let kind = DELIMITERS.iter().position(|(open, _)| rest.starts_with(open))?;
        if self.unclosed[kind] {
            return None;
        }
        let split = rest[2..].split_once(DELIMITERS[kind].1);
        self.unclosed[kind] = split.is_none();
        split.map(|(inside, _)| (classify(inside, kind == 1), inside.len() + "{{}}".len()))
    }

    /// The same for `{NAME}` and its like. They count only at the start of a value, and not in
    /// `${NAME}`, `%d{yyyy}` or `+%Y%m`.
    fn placeholder(&self, rest: &str) -> Option<(Tag, usize)> {
        let (open, inside) = rest.split_at(1);
        let after =
            inside.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.".contains(c));
        let length = inside.len() - after.len();
        let is_name = length > 1 && inside.starts_with(|c: char| c.is_ascii_alphabetic());
        let is_closed = after.starts_with(if open == "{" { "}" } else { open });
        let starts_value = self.text[..self.at].ends_with([' ', '\t', '=', '"']);
        (is_name && is_closed && starts_value).then_some((Tag::Value, length + 2))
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
