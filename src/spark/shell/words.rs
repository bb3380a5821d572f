//! What a shell makes of one word: quotes are removed, variables expanded and the result split.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use super::syntax::inline_comment;
use super::variables::{self, ARGUMENTS, Value, Variables, name_length};
use super::{ScriptBudget, UNKNOWN, UNKNOWN_WORDS, Unread};

/// Where a word stands, which decides what is special in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// Unquoted values are split into words.
    Argument,
    Assigned,
    /// Quotes are plain text.
    HereDocument,
}

pub struct Expander<'a> {
    pub text: &'a str,
    /// The end of each `$(...)`, `${...}` and the like, by its start.
    pub expansions: &'a HashMap<usize, usize>,
    pub variables: &'a Variables<'a>,
    pub budget: &'a mut ScriptBudget,
}

/// The words so far. An empty word counts only if it was quoted.
#[derive(Default)]
struct Words {
    done: Vec<String>,
    open: Option<String>,
}

impl Words {
    fn push(&mut self, text: &str) {
        self.open.get_or_insert_default().push_str(text);
    }

    fn close(&mut self) {
        self.done.extend(self.open.take());
    }

    fn push_split(&mut self, text: &str, separators: &str) {
        for (index, piece) in text.split(|c| separators.contains(c)).enumerate() {
            if index > 0 {
                self.close();
            }
            if !piece.is_empty() {
                self.push(piece);
            }
        }
    }
}

impl Expander<'_> {
    /// The word as one text, as it is assigned.
    pub fn text(&mut self, range: Range<usize>, position: Position) -> Result<String, Unread> {
        Ok(self.fields(range, position)?.join(" "))
    }

    pub fn fields(&mut self, range: Range<usize>, position: Position) -> Result<Value, Unread> {
        self.budget.spend(range.len())?;
        let mut fields = Words::default();
        let in_document = position == Position::HereDocument;
        let mut quoted = in_document;
        let mut at = range.start;
        while let Some(rest) = self.text.get(at..range.end)
            && let Some(first) = rest.chars().next()
        {
            at += match first {
                '\\' => escape(rest, quoted, &mut fields),
                '"' if !in_document => {
                    quoted = !quoted;
                    fields.push("");
                    1
                }
                '\'' if !quoted => {
                    let content = rest[1..].split('\'').next().unwrap_or_default();
                    fields.push(content);
                    content.len() + 2
                }
                '$' | '`' | '<' | '>' if let Some((length, value)) = self.expansion(at, rest) => {
                    self.budget.spend(variables::size(&value))?;
                    if value.is_empty() && fields.open.as_deref() == Some("") {
                        // `"${empty[@]}"` is no word at all, in spite of its quotes.
                        if &rest[length..] == "\"" {
                            fields.open = None;
                            break;
                        }
                    }
                    for (index, word) in value.iter().enumerate() {
                        if index > 0 {
                            fields.close();
                        }
                        if quoted || position == Position::Assigned {
                            fields.push(word);
                        } else {
                            fields.push_split(word, self.variables.separators());
                        }
                    }
                    length
                }
                // The grammar takes an escaped line break and a blank for part of a word.
                ' ' | '\t' | '\n' if !quoted => {
                    fields.close();
                    1
                }
                _ => {
                    fields.push(&rest[..first.len_utf8()]);
                    first.len_utf8()
                }
            };
        }
        fields.close();
        self.budget.spend(variables::size(&fields.done))?;
        Ok(fields.done)
    }

    /// The length and the value of the expansion that starts `rest`, if one does.
    fn expansion(&self, at: usize, rest: &str) -> Option<(usize, Value)> {
        let unknown = || vec![UNKNOWN.to_owned()];
        if let Some(length) = inline_comment(rest) {
            return Some((length, Vec::new()));
        }
        let parsed = self.expansions.get(&at).and_then(|end| rest.get(..end - at));
        if let Some(braced) = rest.strip_prefix("${") {
            let inner = match parsed {
                Some(whole) => whole.get(2..whole.len() - 1)?,
                None => braced.split(['}', '\n']).next()?,
            };
            return Some((
                rest.len().min(inner.len() + 3),
                self.braced(inner).unwrap_or_else(unknown),
            ));
        }
        if let Some(whole) = parsed {
            return Some((whole.len(), unknown()));
        }
        let after = rest.strip_prefix('$')?;
        let length = match after.bytes().next()? {
            b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-' => 1,
            _ => name_length(after),
        };
        (length > 0).then(|| (length + 1, self.parameter(&after[..length]).unwrap_or_else(unknown)))
    }

    /// The inside of `${...}`. Only a plain reference is known, or one whose default is not needed.
    fn braced(&self, inner: &str) -> Option<Value> {
        let (name, operation) = inner.split_at(name_length(inner));
        match operation {
            "" => self.parameter(name),
            "@" | "*" if name.is_empty() => self.parameter(operation),
            "[@]" | "[*]" => Some(self.all_of(name)),
            _ if operation.trim_start_matches(':').starts_with(['-', '=', '?']) => {
                self.parameter(name).filter(|value| value.iter().any(|text| !text.is_empty()))
            }
            _ => None,
        }
    }

    fn parameter(&self, name: &str) -> Option<Value> {
        if matches!(name, "@" | "*") {
            return Some(self.all_of(ARGUMENTS));
        }
        let (words, index) = match name.parse::<u8>() {
            Ok(number) => (self.variables.get(ARGUMENTS)?, usize::from(number.checked_sub(1)?)),
            Err(_) => (self.variables.get(name)?, 0),
        };
        // After unknown words, it is not known which word has which number.
        if words.iter().take(index + 1).any(|word| word == UNKNOWN_WORDS) {
            return None;
        }
        Some(vec![words.get(index).cloned().unwrap_or_default()])
    }

    fn all_of(&self, name: &str) -> Value {
        self.variables.get(name).map_or_else(|| vec![UNKNOWN_WORDS.into()], Cow::into_owned)
    }
}

/// Returns the length of the escape that starts `rest`.
fn escape(rest: &str, quoted: bool, fields: &mut Words) -> usize {
    match rest[1..].chars().next() {
        Some('\n') => 2,
        Some(next) if !quoted || matches!(next, '$' | '`' | '"' | '\\') => {
            fields.push(&rest[1..=next.len_utf8()]);
            1 + next.len_utf8()
        }
        _ => {
            fields.push("\\");
            1
        }
    }
}
