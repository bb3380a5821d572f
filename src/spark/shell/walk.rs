//! One pass over a script in the order that it runs, taking every branch and each loop once.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use tree_sitter::Node;

use super::syntax::{self, Word, children};
use super::variables::{self, ARGUMENTS, Value, Variables, is_name};
use super::words::{Expander, Position};
use super::{
    Budget, HereDocument, Invocation, MAX_DEPTH, Script, SimpleCommand, UNKNOWN, UNKNOWN_WORDS,
    Unread,
};

/// Visiting a node takes about as long as handling this many bytes.
const NODE_COST: usize = 8;

type Step = Result<(), Unread>;

struct Walk<'a> {
    text: &'a str,
    wanted: fn(&str) -> bool,
    budget: &'a mut Budget,
    variables: Variables<'a>,
    expansions: HashMap<usize, usize>,
    functions: BTreeMap<&'a str, Function<'a>>,
    depth: usize,
    script: Script,
}

struct Function<'a> {
    body: Node<'a>,
    called: bool,
    running: bool,
}

pub fn script<'a>(
    text: &'a str,
    root: Node<'a>,
    invocation: Invocation<'a>,
    budget: &'a mut Budget,
) -> Result<Script, Unread> {
    let mut walk = Walk {
        text,
        wanted: invocation.wanted,
        budget,
        variables: Variables::new(invocation.env),
        expansions: HashMap::new(),
        functions: BTreeMap::new(),
        depth: 0,
        script: Script::default(),
    };
    walk.set(ARGUMENTS, invocation.arguments.map(<[String]>::to_vec))?;
    walk.visit(root)?;
    // The others are there for a caller that we cannot see, such as `"$1"` or another script.
    for name in walk.functions.keys().copied().collect::<Vec<_>>() {
        if !walk.functions[name].called {
            walk.call(name, None)?;
        }
    }
    Ok(walk.script)
}

impl<'a> Walk<'a> {
    fn visit(&mut self, node: Node<'a>) -> Step {
        self.budget.spend(NODE_COST)?;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Unread::TooDeep);
        }
        self.visit_by_kind(node)?;
        self.depth -= 1;
        Ok(())
    }

    fn visit_by_kind(&mut self, node: Node<'a>) -> Step {
        match node.kind() {
            "command"
            | "declaration_command"
            | "unset_command"
            | "variable_assignment"
            | "variable_assignments" => self.command(node, &[]),
            "redirected_statement" => self.redirected(node),
            "heredoc_redirect" => self.here_document(node),
            "list" => self.list(node),
            "function_definition" => {
                self.define(node);
                Ok(())
            }
            "if_statement" => {
                let is_clause =
                    |child: &Node| matches!(child.kind(), "elif_clause" | "else_clause");
                let (clauses, first): (Vec<_>, _) = children(node).into_iter().partition(is_clause);
                self.perhaps(first)?;
                clauses.into_iter().try_for_each(|clause| self.perhaps([clause]))
            }
            "for_statement" => {
                if let Some(variable) = node.child_by_field_name("variable") {
                    self.set(self.source(variable), None)?;
                }
                self.perhaps(children(node))
            }
            "command_substitution"
            | "process_substitution"
            | "arithmetic_expansion"
            | "expansion"
            | "ansi_c_string" => {
                self.expansions.insert(node.start_byte(), node.end_byte());
                self.perhaps(children(node))
            }
            "case_item" | "while_statement" | "c_style_for_statement" | "subshell" | "pipeline" => {
                self.perhaps(children(node))
            }
            // Arithmetic such as `((n++))` may assign to any variable that it names without a `$`.
            "binary_expression" | "unary_expression" | "postfix_expression" => {
                children(node).into_iter().try_for_each(|child| match child.kind() {
                    "variable_name" => self.set(self.source(child), None),
                    _ => self.visit(child),
                })
            }
            _ => self.visit_all(children(node)),
        }
    }

    fn visit_all(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Step {
        nodes.into_iter().try_for_each(|node| self.visit(node))
    }

    /// Visits code that may not run, or whose assignments may not last.
    fn perhaps(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Step {
        let branch = self.variables.branch();
        self.visit_all(nodes)?;
        self.budget.spend(self.variables.join(branch))
    }

    /// `a && b || c`. The tree nests to the left, and a long chain must not count as depth.
    fn list(&mut self, mut first: Node<'a>) -> Step {
        let mut rest = Vec::new();
        while first.kind() == "list" {
            let mut parts = children(first);
            rest.extend(parts.drain(1..).rev());
            first = parts[0];
        }
        self.visit(first)?;
        rest.reverse();
        let mut alternatives = rest.split(|part| part.kind() == "||");
        alternatives.try_for_each(|chain| self.perhaps(chain.iter().copied()))
    }

    fn redirected(&mut self, node: Node<'a>) -> Step {
        let mut parts = children(node);
        if parts.first().is_some_and(|body| body.kind() == "command") {
            // The grammar gives the arguments after a redirection to the redirection.
            let after_target = |redirect: &Node<'a>| {
                let mut cursor = redirect.walk();
                let targets = redirect.children_by_field_name("destination", &mut cursor);
                let mut targets: Vec<Node> = targets.collect();
                let end = syntax::words(self.text, targets.clone()).first().map(|it| it.range.end);
                targets.retain(|target| Some(target.start_byte()) > end);
                targets
            };
            let arguments: Vec<Node> = parts[1..].iter().flat_map(after_target).collect();
            self.command(parts.remove(0), &arguments)?;
        }
        self.visit_all(parts)
    }

    fn here_document(&mut self, node: Node<'a>) -> Step {
        let parts = children(node);
        self.visit_all(parts.iter().copied())?;
        let part = |kind| parts.iter().find(|part| part.kind() == kind);
        let (Some(start), Some(body)) = (part("heredoc_start"), part("heredoc_body")) else {
            return Ok(());
        };
        // The grammar leaves out the first line's indentation.
        let indented = body.start_byte() - body.start_position().column..body.end_byte();
        let text = if self.source(*start).contains(['\'', '"', '\\']) {
            self.budget.spend(indented.len())?;
            self.text.get(indented).unwrap_or_default().to_owned()
        } else {
            self.expander().text(indented, Position::HereDocument)?
        };
        if (self.wanted)(&text) {
            let text = match part("<<-") {
                Some(_) => {
                    text.split_inclusive('\n').map(|it| it.trim_start_matches('\t')).collect()
                }
                None => text,
            };
            self.script.here_documents.push(HereDocument { text, line: *lines(*body).start() });
        }
        Ok(())
    }

    fn define(&mut self, node: Node<'a>) {
        let field = |name| node.child_by_field_name(name);
        if let Some((name, body)) = field("name").zip(field("body")) {
            let function = Function { body, called: false, running: false };
            self.functions.insert(self.source(name), function);
        }
    }

    fn call(&mut self, name: &str, arguments: Option<Value>) -> Step {
        let Some(function) = self.functions.get_mut(name).filter(|it| !it.running) else {
            return Ok(());
        };
        (function.called, function.running) = (true, true);
        let body = function.body;
        let callers = self.variables.get(ARGUMENTS).map(Cow::into_owned);
        self.set(ARGUMENTS, arguments)?;
        self.perhaps([body])?;
        if let Some(function) = self.functions.get_mut(name) {
            function.running = false;
        }
        self.set(ARGUMENTS, callers)
    }

    fn command(&mut self, node: Node<'a>, late_arguments: &[Node<'a>]) -> Step {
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

    fn run(&mut self, words: &[Word<'a>], lines: RangeInclusive<usize>) -> Step {
        let assignments = words.iter().take_while(|word| self.target(word).is_some()).count();
        let (assignments, words) = words.split_at(assignments);
        let Some((program, arguments)) = words.split_first() else {
            return assignments.iter().try_for_each(|word| self.assign(word));
        };
        if let builtin @ ("export" | "declare" | "typeset" | "local" | "readonly") =
            self.written(program)
        {
            return self.declare(builtin, arguments);
        }
        let words = self.expand_all(words)?;
        match words.first().map_or("", String::as_str) {
            "source" | "." => self.variables.forget_all(),
            "shift" | "set" if words[0] == "shift" || !sets_only_options(&words[1..]) => {
                self.set(ARGUMENTS, None)?;
            }
            "unset" | "read" | "readarray" | "mapfile" | "getopts" | "let" | "printf" => {
                for word in &words[1..] {
                    self.set(&word[..variables::name_length(word)], None)?;
                }
            }
            name if self.functions.get(name).is_some_and(|function| !function.running) => {
                return self.call(name, Some(words[1..].to_vec()));
            }
            _ => {}
        }
        let evaluates = words.first().is_some_and(|program| program == "eval");
        if words.iter().any(|word| (self.wanted)(word)) {
            self.keep(words, assignments, lines)?;
        }
        if evaluates {
            self.variables.forget_all();
        }
        Ok(())
    }

    fn keep(&mut self, words: Value, prefix: &[Word<'a>], lines: RangeInclusive<usize>) -> Step {
        let mut exported: Vec<_> = self.variables.exported().collect();
        for word in prefix {
            if let Some((name, value)) = self.assignment(word)? {
                exported.push((name.into(), value.as_deref().and_then(variables::known_text)));
            }
        }
        self.budget.spend(self.variables.exported_count() + super::size_of_all(&exported))?;
        self.script.commands.push(SimpleCommand { words, exported, lines });
        Ok(())
    }

    fn declare(&mut self, builtin: &str, arguments: &[Word<'a>]) -> Step {
        let mut exports = builtin == "export";
        for word in arguments {
            let written = self.written(word);
            let name = &written[..variables::name_length(written)];
            if let Some(options) = written.strip_prefix('-') {
                exports |= options.contains('x');
            } else if self.target(word).is_some() {
                self.assign(word)?;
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

    fn assign(&mut self, word: &Word<'a>) -> Step {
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

    fn set(&mut self, name: &str, value: Option<Value>) -> Step {
        let size = value.as_deref().map_or(0, variables::size);
        self.budget.spend(size + self.variables.set(name, value))
    }

    fn expand_all(&mut self, words: &[Word]) -> Result<Value, Unread> {
        let mut expanded = Vec::new();
        for word in words {
            expanded.extend(self.expander().fields(word.range.clone(), Position::Argument)?);
        }
        Ok(expanded)
    }

    fn expander(&mut self) -> Expander<'_> {
        Expander {
            text: self.text,
            expansions: &self.expansions,
            variables: &self.variables,
            budget: self.budget,
        }
    }

    fn source(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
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

fn lines(node: Node) -> RangeInclusive<usize> {
    node.start_position().row + 1..=node.end_position().row + 1
}
