//! The Java Properties format of `spark.properties` and `spark-defaults.conf`, as
//! `java.util.Properties` reads it. The gate needs each entry's position too, to rewrite it in place.

use std::collections::BTreeMap;
use std::ops::Range;

use super::yaml::SyntaxError;

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

/// As much as a driver's ConfigMap can hold.
pub const MAX_BYTES: usize = 1 << 20;

pub type Property = (String, String);

/// The pairs in order. Like Spark, callers let the last of a key win.
pub fn parse(text: &str) -> Result<Vec<Property>, SyntaxError> {
    if text.len() > MAX_BYTES {
        return Err(SyntaxError {
            line: 1,
            cause: "the settings are larger than the limit of 1 MiB".into(),
        });
    }
    let malformed = |entry: LogicalLine| SyntaxError {
        line: entry.line,
        cause: r"a \u escape is malformed".into(),
    };
    entries(text).map(|entry| split(&entry.content).ok_or_else(|| malformed(entry))).collect()
}

/// `text` with these keys set, and every other line as it was. The values must need no escapes.
pub fn rewrite(text: &str, values: &BTreeMap<&str, &str>) -> String {
    let (mut rewritten, mut copied, mut missing) = (String::new(), 0, values.clone());
    for entry in entries(text) {
        if let Some((key, value)) =
            split(&entry.content).and_then(|(key, _)| values.get_key_value(&*key))
        {
            missing.remove(key);
            rewritten.extend([&text[copied..entry.span.start], key, "=", value]);
            copied = entry.span.end;
        }
    }
    rewritten.push_str(&text[copied..]);
    if !missing.is_empty() && !rewritten.ends_with(['\r', '\n']) {
        rewritten.push('\n');
    }
    rewritten.extend(missing.iter().flat_map(|(key, value)| [key, "=", value, "\n"]));
    rewritten
}

/// A key and its value, on one line or on several that end in a backslash.
struct LogicalLine {
    line: usize,
    /// Without its last line's ending.
    span: Range<usize>,
    /// Its lines joined, with their escapes still in.
    content: String,
}

fn entries(text: &str) -> impl Iterator<Item = LogicalLine> {
    let mut lines = (1..).zip(line_spans(text));
    let content = |span: &Range<usize>| text[span.clone()].trim_start_matches(BLANKS);
    let continues =
        |line: &str| line.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    std::iter::from_fn(move || {
        let (line, span) =
            lines.find(|(_, span)| content(span).starts_with(|first| !"#!".contains(first)))?;
        let mut last = content(&span);
        let mut entry = LogicalLine { line, span, content: last.into() };
        while continues(last) {
            entry.content.pop();
            let Some((_, next)) = lines.next() else { break };
            (last, entry.span.end) = (content(&next), next.end);
            entry.content.push_str(last);
        }
        Some(entry)
    })
}

/// Without their endings: LF, CRLF or CR.
fn line_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.as_bytes().get(start..).filter(|rest| !rest.is_empty())?;
        let length =
            rest.iter().position(|byte| matches!(byte, b'\r' | b'\n')).unwrap_or(rest.len());
        let span = start..start + length;
        start = span.end + if rest[length..].starts_with(b"\r\n") { 2 } else { 1 };
        Some(span)
    })
}

/// The key ends at the first `=`, `:` or blank that is not escaped. `None` if an escape is malformed.
fn split(content: &str) -> Option<Property> {
    let mut is_escaped = false;
    let ends_key = |byte| {
        let ends = !is_escaped && matches!(byte, b'=' | b':' | b' ' | b'\t' | b'\x0c');
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    };
    let (key, rest) = content.split_at(content.bytes().position(ends_key).unwrap_or(content.len()));
    let rest = rest.trim_start_matches(BLANKS);
    let value = rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANKS);
    Some((unescape(key)?, unescape(value)?))
}

fn unescape(mut text: &str) -> Option<String> {
    let mut plain = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once('\\') {
        plain.push_str(before);
        text = if after.starts_with('u') {
            unescape_utf16(&text[before.len()..], &mut plain)?
        } else {
            let mut rest = after.chars();
            plain.extend(rest.next().map(|escaped| match escaped {
                't' => '\t',
                'n' => '\n',
                'r' => '\r',
                'f' => '\x0c',
                itself => itself,
            }));
            rest.as_str()
        };
    }
    Some(plain + text)
}

/// Takes all the `\uXXXX` that `text` starts with, since one character may be two of them.
fn unescape_utf16<'a>(mut text: &'a str, plain: &mut String) -> Option<&'a str> {
    let mut units = Vec::new();
    while let Some(escape) = text.strip_prefix(r"\u") {
        let (digits, rest) =
            escape.split_at_checked(4).filter(|(digits, _)| !digits.starts_with('+'))?;
        units.push(u16::from_str_radix(digits, 16).ok()?);
        text = rest;
    }
    plain.push_str(&String::from_utf16_lossy(&units));
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewrite_leaves_every_other_byte() {
        let text = "#c\r\na : 1\\\r\n  2\r\nsecret=x\\:y \\\n a=3\rb 4\na=5\nlast=\\\\";
        let values = BTreeMap::from([("a", "9"), ("new", "7")]);
        assert_eq!(
            rewrite(text, &values),
            "#c\r\na=9\r\nsecret=x\\:y \\\n a=3\rb 4\na=9\nlast=\\\\\nnew=7\n"
        );
    }

    #[test]
    fn it_is_read_as_java_reads_it() {
        for (text, key, value) in [
            ("# C:\\users\\\n! b\n\n a = 1 ", "a", "1 "),
            ("a\t\x0c:\t=1", "a", "=1"),
            ("a\\ b\\=c\\\\ d\\:\\t", "a b=c\\", "d:\t"),
            ("a", "a", ""),
            ("a=1\\\r\n  #2\\", "a", "1#2"),
            ("a=1\\\n\n", "a", "1"),
            (r"a=\uD83D\uDE00\u00e9\é", "a", "😀éé"),
        ] {
            assert_eq!(parse(text).unwrap(), [(key.into(), value.into())], "{text:?}");
        }
        assert_eq!(parse("a=1\rb=C:\\users").unwrap_err().line, 2);
    }
}
