//! What one simple command does to the variables, and whether it is kept.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use tree_sitter::Node;

use super::{Walk, Walked, lines};
use crate::spark::shell::syntax::{self, Word, children};
use crate::spark::shell::variables::{self, ARGUMENTS, Value, is_name};
use crate::spark::shell::words::Position;
use crate::spark::shell::{SimpleCommand, UNKNOWN, UNKNOWN_WORDS, Unread, size_of_all};

impl<'a> Walk<'a> {
    pub(super) fn command(&mut self, node: Node<'a>, late_arguments: &[Node<'a>]) -> Walked {
        let mut parts =
            if node.kind() == "variable_assignment" { vec![node] } else { children(node) };
        // Substitutions run first. An assignment is only looked into, as it is made below.
        for &part in parts.iter().chain(late_arguments) {
            match part.kind() {
                "variable_assignment" => self.visit_all(children(part))?,
                _ => self.visit(part)?,
            }
        }
        parts.retain(|part| !part.kind().ends_with("_redirect"));
        parts.extend(late_arguments);
        let lines = *lines(node).start()..=*lines(parts.last().copied().unwrap_or(node)).end();
        let words = syntax::words(self.text, parts);
        let mut commands = words.chunk_by(|_, next| !next.starts_line);
        commands.try_for_each(|words| self.run(words, lines.clone()))
    }

    fn run(&mut self, words: &[Word<'a>], lines: RangeInclusive<usize>) -> Walked {
        let assignments = words.iter().take_while(|word| self.target(word).is_some()).count();
        let (assignments, words) = words.split_at(assignments);
        let Some((program, arguments)) = words.split_first() else {
            return assignments.iter().try_for_each(|word| self.assign(word));
        };
        match self.written(program) {
            builtin @ ("export" | "declare" | "typeset" | "local" | "readonly") => {
                return self.declare(builtin, arguments);
            }
            "test" => arguments.iter().try_for_each(|word| self.test(self.written(word)))?,
            _ => {}
        }
        let words = self.expand_all(words)?;
        let prefixes = words.iter().take_while(|it| matches!(it.as_str(), "builtin" | "command"));
        let (name, arguments) = match &words[prefixes.count()..] {
            [name, arguments @ ..] => (name.as_str(), arguments),
            [] => return Ok(()),
        };
        match name {
            "source" | "." => self.variables.forget_all(),
            "shift" | "set" if name == "shift" || !sets_only_options(arguments) => {
                self.set(ARGUMENTS, None)?;
            }
            "unset" | "read" | "readarray" | "mapfile" | "getopts" | "let" | "printf" => {
                for word in arguments {
                    self.set(&word[..variables::name_length(word)], None)?;
                }
            }
            _ if name == words[0] && self.functions.get(name).is_some_and(|it| !it.running) => {
                return self.call(name, Some(arguments.to_vec()));
            }
            _ => {}
        }
        let evaluates = name == "eval";
        if words.iter().any(|word| (self.wanted)(word)) {
            self.keep(words, assignments, lines)?;
        }
        if evaluates {
            self.variables.forget_all();
        }
        Ok(())
    }

    fn keep(&mut self, words: Value, prefix: &[Word<'a>], lines: RangeInclusive<usize>) -> Walked {
        let mut exported: Vec<_> = self.variables.exported().collect();
        for word in prefix {
            if let Some((name, value)) = self.assignment(word)? {
                exported.push((name.into(), value.as_deref().and_then(variables::known_text)));
            }
        }
        self.budget.spend(self.variables.exported_count() + size_of_all(&exported))?;
        self.script.commands.push(SimpleCommand { words, exported, lines });
        Ok(())
    }

    fn declare(&mut self, builtin: &str, arguments: &[Word<'a>]) -> Walked {
        let (mut exports, mut computes) = (builtin == "export", false);
        for word in arguments {
            let written = self.written(word);
            let name = &written[..variables::name_length(written)];
            if let Some(options) = written.strip_prefix('-') {
                exports |= options.contains('x');
                // `-i` makes arithmetic of the value, and `-n` the name of another variable.
                computes |= builtin != "export" && options.contains(['i', 'n']);
            } else if let Some((name, value)) = self.assignment(word)? {
                let is_number = |value: &Value| value.concat().parse::<u64>().is_ok();
                self.set(name, value.filter(|value| !computes || is_number(value)))?;
            } else if !is_name(written) {
                // As in `export $(cat .env)`.
                self.variables.forget_all();
            } else if builtin == "local" {
                self.set(name, None)?;
            }
            if exports && is_name(name) {
                self.variables.export(name);
            }
        }
        Ok(())
    }

    fn assign(&mut self, word: &Word<'a>) -> Walked {
        self.assignment(word)?.map_or(Ok(()), |(name, value)| self.set(name, value))
    }

    /// The name in `NAME=value`, and what stands between it and the `=`: `+`, or an index.
    fn target(&self, word: &Word) -> Option<(&'a str, &'a str)> {
        let (target, _) = self.written(word).split_once('=')?;
        let (name, suffix) = target.split_at(variables::name_length(target));
        (is_name(name) && (matches!(suffix, "" | "+") || suffix.starts_with('[')))
            .then_some((name, suffix))
    }

    fn assignment(&mut self, word: &Word<'a>) -> Result<Option<(&'a str, Option<Value>)>, Unread> {
        let Some((name, suffix)) = self.target(word) else {
            return Ok(None);
        };
        let written = word.range.start + name.len() + suffix.len() + 1..word.range.end;
        let new = match word.array {
            Some(array) => {
                let elements =
                    children(array).into_iter().filter(|it| !matches!(it.kind(), "(" | ")"));
                self.expand_all(&syntax::words(self.text, elements))?
            }
            None => vec![self.expander().text(written, Position::Assigned)?],
        };
        let old = |unknown: &str| {
            self.variables.get(name).map_or_else(|| vec![unknown.into()], Cow::into_owned)
        };
        let value = match (suffix, word.array) {
            ("", _) => Some(new),
            ("+", Some(_)) => Some([old(UNKNOWN_WORDS), new].concat()),
            ("+", None) => Some(vec![old(UNKNOWN).join(" ") + &new.concat()]),
            _ => None,
        };
        Ok(Some((name, value)))
    }

    fn expand_all(&mut self, words: &[Word]) -> Result<Value, Unread> {
        let mut expanded = Vec::new();
        for word in words {
            expanded.extend(self.expander().fields(word.range.clone(), Position::Argument)?);
        }
        Ok(expanded)
    }

    fn written(&self, word: &Word) -> &'a str {
        self.text.get(word.range.clone()).unwrap_or_default()
    }
}

/// `set -euo pipefail` leaves `$1` alone, and `set -- a` does not.
fn sets_only_options(arguments: &[String]) -> bool {
    !arguments.iter().any(|word| word == "--")
        && arguments.first().is_none_or(|word| word.starts_with(['-', '+']))
}
