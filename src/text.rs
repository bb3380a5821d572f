//! Users' text on its way into messages, logs and terminals.

use std::borrow::Cow;

const MAX_NAME_CHARS: usize = 80;

/// `text` with everything escaped that a terminal would obey, or that reorders a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let obeyed = |c: char| {
        c.is_control()
            || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(obeyed) {
        return text.into();
    }
    let escape = |c: char| {
        if obeyed(c) { c.escape_default().to_string() } else { c.to_string() }
    };
    text.chars().map(escape).collect()
}

/// A printable name of bounded length.
pub fn name(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(MAX_NAME_CHARS) {
        Some((end, _)) => format!("{}...", printable(&text[..end])).into(),
        None => printable(text),
    }
}

/// `Fix: this, or that`, if there is one.
pub fn fix_line(alternatives: &[String]) -> Option<String> {
    (!alternatives.is_empty()).then(|| format!("Fix: {}", alternatives.join(", or ")))
}

/// `1 executor`, `3 executors`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
