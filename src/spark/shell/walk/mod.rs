//! One pass over a script in the order that it runs, taking every branch and each loop once.

mod commands;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use tree_sitter::Node;

use super::syntax::{self, children};
use super::variables::{self, ARGUMENTS, Value, Variables};
use super::words::{Expander, Position};
use super::{HereDocument, Invocation, MAX_DEPTH, Script, ScriptBudget, Unread};

/// Visiting a node takes about as long as handling this many bytes.
const NODE_COST: usize = 8;

type Walked = Result<(), Unread>;

struct Walk<'a> {
    text: &'a str,
    wanted: fn(&str) -> bool,
    budget: &'a mut ScriptBudget,
    variables: Variables<'a>,
    expansions: HashMap<usize, usize>,
    functions: BTreeMap<&'a str, Function<'a>>,
    depth: usize,
    /// How many `if`, `case`, `while` and `&&` are open.
    conditions: usize,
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
    budget: &'a mut ScriptBudget,
) -> Result<Script, Unread> {
    let mut walk = Walk {
        text,
        wanted: invocation.wanted,
        budget,
        variables: Variables::new(invocation.env),
        expansions: HashMap::new(),
        functions: BTreeMap::new(),
        depth: 0,
        conditions: 0,
        script: Script::default(),
    };
    walk.set(ARGUMENTS, invocation.arguments.map(<[String]>::to_vec))?;
    walk.visit(root)?;
    // A function that was never called may have a caller that we cannot see, such as `"$1"` or another script.
    for name in walk.functions.keys().copied().collect::<Vec<_>>() {
        if !walk.functions[name].called {
            walk.call(name, None)?;
        }
    }
    Ok(walk.script)
}

impl<'a> Walk<'a> {
    fn visit(&mut self, node: Node<'a>) -> Walked {
        self.budget.spend(NODE_COST)?;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Unread::TooDeep);
        }
        let is_conditional =
            matches!(node.kind(), "if_statement" | "case_statement" | "while_statement" | "list");
        self.conditions += usize::from(is_conditional);
        self.visit_by_kind(node)?;
        self.conditions -= usize::from(is_conditional);
        if self.conditions == 0 {
            self.variables.end_doubts();
        }
        self.depth -= 1;
        Ok(())
    }

    fn visit_by_kind(&mut self, node: Node<'a>) -> Walked {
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
            "test_command" => {
                self.test(self.source(node))?;
                self.visit_all(children(node))
            }
            "case_statement" => {
                self.test(node.child_by_field_name("value").map_or("", |it| self.source(it)))?;
                self.visit_all(children(node))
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
                self.assign_default(self.source(node))?;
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

    fn visit_all(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Walked {
        nodes.into_iter().try_for_each(|node| self.visit(node))
    }

    /// Visits code that may not run, or whose assignments may not last.
    fn perhaps(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Walked {
        let branch = self.variables.branch();
        self.visit_all(nodes)?;
        self.budget.spend(self.variables.join(branch))
    }

    /// No test is evaluated, so the code that it guards may never run with the values that it
    /// reads: they are unknown there. An empty variable stays unknown afterwards too, since scripts
    /// test for one and then exit.
    fn test(&mut self, written: &str) -> Walked {
        self.budget.spend(written.len())?;
        for name in variables::named_in(written) {
            if self.variables.is_empty(name) {
                self.set(name, None)?;
            }
            self.variables.doubt(name);
        }
        Ok(())
    }

    /// `${NAME:=default}`
    fn assign_default(&mut self, expansion: &str) -> Walked {
        let inner = expansion.strip_prefix("${").unwrap_or_default();
        let (name, operation) = inner.split_at(variables::name_length(inner));
        if operation.starts_with(":=") && self.variables.is_empty(name) {
            self.set(name, None)?;
        }
        Ok(())
    }

    /// `a && b || c`. The tree nests to the left, and a long chain must not count as depth.
    fn list(&mut self, mut first: Node<'a>) -> Walked {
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

    fn redirected(&mut self, node: Node<'a>) -> Walked {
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

    fn here_document(&mut self, node: Node<'a>) -> Walked {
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

    fn call(&mut self, name: &str, arguments: Option<Value>) -> Walked {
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

    fn set(&mut self, name: &str, value: Option<Value>) -> Walked {
        let size = value.as_deref().map_or(0, variables::size);
        self.budget.spend(size + self.variables.set(name, value))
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
}

fn lines(node: Node) -> RangeInclusive<usize> {
    node.start_position().row + 1..=node.end_position().row + 1
}
