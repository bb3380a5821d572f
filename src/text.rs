//! Users' text on its way into messages, logs and terminals.

use std::borrow::Cow;

const MAX_NAME_CHARS: usize = 80;
const MAX_SENTENCE_CHARS: usize = 400;

/// `text` with everything escaped that a terminal would obey, or that reorders a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let obeyed = |c: char| {
        c.is_control()
            || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    // Without an early exit, the compiler tests many bytes at a step.
    let is_plain = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'));
    if is_plain || !text.contains(obeyed) {
        return text.into();
    }
    let escape = |c: char| {
        if obeyed(c) { c.escape_default().to_string() } else { c.to_string() }
    };
    text.chars().map(escape).collect()
}

/// The same for a stored field, in which empty text stands for none.
pub fn if_stated(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| printable(text).into())
}

/// A printable name of bounded length.
pub fn name(text: &str) -> Cow<'_, str> {
    if let Cow::Owned(hidden) = without_credentials(text) {
        return shortened(&hidden, MAX_NAME_CHARS).into_owned().into();
    }
    shortened(text, MAX_NAME_CHARS)
}

/// What the scheduler or the kubelet wrote: printable, and of bounded length.
pub fn sentence(text: &str) -> Cow<'_, str> {
    shortened(text.trim(), MAX_SENTENCE_CHARS)
}

fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    match (text.len() > most).then(|| text.char_indices().nth(most)).flatten() {
        Some((end, _)) => format!("{}...", printable(&text[..end])).into(),
        None => printable(text),
    }
}

/// `text` with the user and password of each URL hidden, and its query, which may hold a token.
pub fn without_credentials(text: &str) -> Cow<'_, str> {
    if !text.contains(":/") {
        return text.into();
    }
    let hide = |word: &str| {
        let Some((scheme, rest)) = word.split_once(":/") else {
            return word.to_owned();
        };
        let url = rest.trim_end_matches(|c: char| c.is_whitespace() || ":,".contains(c));
        let (slashes, path) = url.split_at(url.len() - url.trim_start_matches('/').len());
        // Passwords hold `/`, `?` and `@` unescaped, so all before the last `@` may be one.
        let (user, path) = path.rsplit_once('@').map_or(("", path), |(_, path)| ("***@", path));
        let (path, query) = path.split_once(['?', ';']).map_or((path, ""), |it| (it.0, "?***"));
        [scheme, ":/", slashes, user, path, query, &rest[url.len()..]].concat()
    };
    text.split_inclusive(char::is_whitespace).map(hide).collect()
}

pub fn mentions_spark(text: &str) -> bool {
    ["spark", "Spark", "SPARK"].into_iter().any(|spelling| text.contains(spelling))
}

/// `Fix: this, or that`, if there is one.
pub fn fix_line(alternatives: &[String]) -> Option<String> {
    (!alternatives.is_empty()).then(|| format!("Fix: {}", alternatives.join(", or ")))
}

/// What policies add to a refusal.
pub fn help_lines(help: &[String]) -> impl Iterator<Item = String> {
    help.iter().map(|line| format!("Help: {line}"))
}

/// `1 executor`, `3 executors`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_shown_without_its_credentials() {
        for (text, shown) in [
            (
                "https://me:p@s/s?@host/a.conf: No such file",
                "https://***@host/a.conf: No such file",
            ),
            ("s3a://bucket/a.yaml?X-Amz-Signature=1", "s3a://bucket/a.yaml?***"),
            ("jdbc:sqlserver://host;password=1 and more", "jdbc:sqlserver://host?*** and more"),
            ("local:///opt/a.jar", "local:///opt/a.jar"),
            ("me@example.test", "me@example.test"),
        ] {
            assert_eq!(without_credentials(text), shown);
        }
    }
}
