//! The Java Properties format of `spark.properties` and `spark-defaults.conf`.

use std::collections::BTreeMap;

use java_properties::{Line, LineContent, PropertiesIter};

use super::yaml::SyntaxError;

/// The pairs in order. Like Spark, callers let the last of a key win.
pub fn parse(text: &str) -> Result<Vec<(String, String)>, SyntaxError> {
    let physical: Vec<&str> = physical_lines(text).collect();
    let pairs = lines(text).filter_map(|line| match line.map(Line::consume_content) {
        Ok(LineContent::KVPair(key, value)) => Some(Ok((key, value))),
        Ok(LineContent::Comment(_)) => None,
        Err(line) if physical.get(line - 1).copied().is_some_and(is_harmless) => None,
        Err(line) => {
            Some(Err(SyntaxError { line: line as u64, cause: r"a \u escape is malformed".into() }))
        }
    });
    pairs.collect()
}

/// `text` with these keys set, and every other line as it was. The values must need no escapes.
pub fn rewrite(text: &str, values: &BTreeMap<&str, &str>) -> String {
    let mut physical: Vec<String> = physical_lines(text).map(str::to_owned).collect();
    let mut missing = values.clone();
    for line in lines(text).flatten() {
        let LineContent::KVPair(key, _) = line.content() else {
            continue;
        };
        let Some(value) = values.get(key.as_str()) else {
            continue;
        };
        missing.remove(key.as_str());
        let mut replacement = format!("{key}={value}");
        for old in physical.iter_mut().skip(line.line_number() - 1) {
            let content = old.trim_end_matches(['\r', '\n']);
            if (content.len() - content.trim_end_matches('\\').len()) % 2 == 1 {
                old.clear();
            } else {
                replacement.push_str(&old[content.len()..]);
                *old = replacement;
                break;
            }
        }
    }
    let mut rewritten = physical.concat();
    if !missing.is_empty() && !rewritten.ends_with(['\r', '\n']) {
        rewritten.push('\n');
    }
    rewritten.extend(missing.iter().flat_map(|(key, value)| [key, "=", value, "\n"]));
    rewritten
}

/// An error is the number of its line.
fn lines(text: &str) -> impl Iterator<Item = Result<Line, usize>> {
    // The parser drops a last line that ends in a backslash, unless another follows.
    let bytes = std::io::Read::chain(text.as_bytes(), &b"\n"[..]);
    PropertiesIter::new_with_encoding(bytes, encoding_rs::UTF_8)
        .map(|line| line.map_err(|error| error.line_number().unwrap_or(1)))
}

/// Unlike Java, the parser unescapes comments (`# C:\users`) and rejects surrogate pairs.
fn is_harmless(line: &str) -> bool {
    line.trim_start().starts_with(['#', '!']) || line.to_ascii_lowercase().contains(r"\ud8")
}

/// With their endings: LF, CRLF or CR.
fn physical_lines(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = rest
            .find(['\r', '\n'])
            .map_or(rest.len(), |at| at + 1 + usize::from(rest[at..].starts_with("\r\n")));
        let line;
        (line, rest) = rest.split_at(end);
        Some(line).filter(|line| !line.is_empty())
    })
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
    fn what_java_accepts_is_no_error() {
        let pairs = parse("# C:\\users\nname=\\uD83D\\uDE00\na=1\\").unwrap();
        assert_eq!(pairs, [("a".into(), "1".into())]);
        assert_eq!(parse("a=1\nb=C:\\users").unwrap_err().line, 2);
    }
}
