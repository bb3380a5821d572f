//! A script's syntax tree, by tree-sitter, which does not recurse and can be stopped.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};

use tree_sitter::{Node, ParseOptions, Parser, Tree};

use super::{ScriptBudget, Unread};

/// The lexer is handed this much at a time, so that what it reads again and again is counted.
const CHUNK_BYTES: usize = 128;

pub fn parse(text: &str, budget: &mut ScriptBudget) -> Result<Tree, Unread> {
    let bytes = masked(text);
    let budget = RefCell::new(budget);
    let outcome = RefCell::new(Ok(()));
    let charge = |spend: fn(&mut ScriptBudget) -> Result<(), Unread>| {
        let mut outcome = outcome.borrow_mut();
        *outcome = outcome.and_then(|()| spend(&mut budget.borrow_mut()));
        outcome.is_ok()
    };
    let mut read = |at: usize, _| {
        let rest = bytes.get(at..).unwrap_or_default();
        let is_paid = charge(|budget| budget.spend(CHUNK_BYTES / 4));
        if is_paid { &rest[..rest.len().min(CHUNK_BYTES)] } else { &[] }
    };
    let mut progress = |_: &_| {
        if charge(ScriptBudget::spend_report) {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };

    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .expect("the grammar is built for this version of tree-sitter");
    let options = ParseOptions::new().progress_callback(&mut progress);
    let tree = parser.parse_with_options(&mut read, None, Some(options));
    outcome.into_inner()?;
    let tree = tree.ok_or(Unread::TooMuchWork)?;
    if tree.root_node().has_error() {
        return Err(Unread::Syntax {
            line: first_error(tree.root_node()).start_position().row + 1,
        });
    }
    Ok(tree)
}

/// The text that the grammar is given, with every offset as it was.
fn masked(text: &str) -> Vec<u8> {
    // Its scanner hands code points to `isdigit`, which crashes on large ones. To a shell, whatever
    // is not printable ASCII or a separator is just part of a word.
    let plain = |byte: u8| byte.is_ascii_graphic() || b" \t\n".contains(&byte);
    let mut bytes: Vec<u8> =
        text.bytes().map(|byte| if plain(byte) { byte } else { b'x' }).collect();
    // It would take the closing backtick of an inline comment for part of the comment.
    for (start, _) in text.match_indices("`#") {
        if let Some(length) = inline_comment(&text[start..]) {
            bytes[start + 1..start + length - 1].fill(b'x');
        }
    }
    // It does not parse zsh's `${(flags)name}`, which Spark's own entrypoint has in a branch for zsh.
    for (start, _) in text.match_indices("${(") {
        if let Some(length) = text[start..].bytes().take(16).position(|byte| byte == b')') {
            bytes[start + 2..=start + length].fill(b'x');
            if text[start + length..].starts_with(")$(") {
                bytes[start + length - 1..=start + length].copy_from_slice(b":-");
            }
        }
    }
    bytes
}

/// The length of the `` `# comment` `` that starts `text`: the way to comment in a continued line.
pub fn inline_comment(text: &str) -> Option<usize> {
    let comment = text.strip_prefix("`#")?;
    let end = comment.find(['`', '\n'])?;
    comment[end..].starts_with('`').then_some(end + "`#`".len())
}

fn first_error(mut node: Node) -> Node {
    while let Some(child) = children(node).into_iter().find(Node::has_error) {
        node = child;
    }
    node
}

pub fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

/// A word as it is written.
pub struct Word<'t> {
    pub range: Range<usize>,
    /// The list in `NAME=(...)`.
    pub array: Option<Node<'t>>,
    /// A command ended before it.
    pub starts_line: bool,
}

/// Groups nodes into words by the gaps between them. The grammar's own grouping splits a word such
/// as `$A/$B/c`, and joins a line of assignments to the next line.
pub fn words<'t>(text: &str, nodes: impl IntoIterator<Item = Node<'t>>) -> Vec<Word<'t>> {
    let mut words: Vec<Word> = Vec::new();
    for node in nodes.into_iter().filter(|node| node.kind() != "comment") {
        let is_assignment = node.kind() == "variable_assignment";
        let value = is_assignment.then(|| node.child_by_field_name("value")).flatten();
        let array = value.filter(|value| value.kind() == "array");
        let Some(last) = words.last_mut() else {
            words.push(Word { range: node.byte_range(), array, starts_line: false });
            continue;
        };
        let gap = text.get(last.range.end..node.start_byte()).unwrap_or(" ").replace("\\\n", "");
        if gap.is_empty() {
            last.range.end = node.end_byte();
        } else {
            words.push(Word { range: node.byte_range(), array, starts_line: gap.contains('\n') });
        }
    }
    words
}
