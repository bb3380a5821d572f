//! Bounds on JSON text, checked before any of it is built in memory.

pub fn is_deeper_than(json: &str, most: usize) -> bool {
    let mut depth = 0_usize;
    let step = |byte| {
        depth = (depth + usize::from(opens(byte))).saturating_sub(closes(byte).into());
        depth > most
    };
    looks_deeper_than(json, most) && outside_strings(json).any(step)
}

/// Counts brackets many bytes at a step, heedless of strings. Closing ones in a string can hide
/// some depth, which is harmless: the parser skips unknown fields without recursing.
fn looks_deeper_than(json: &str, most: usize) -> bool {
    let (chunks, rest) = json.as_bytes().as_chunks::<128>();
    let mut depth = 0_usize;
    let exceeds = chunks.iter().any(|chunk| {
        let peak = depth + count(chunk, opens);
        depth = peak.saturating_sub(count(chunk, closes));
        peak > most
    });
    exceeds || depth + rest.len() > most
}

pub fn has_more_values_than(json: &str, most: usize) -> bool {
    let mut starts = outside_strings(json).filter(|&byte| precedes_value(byte));
    json.len() > most && starts.nth(most).is_some()
}

/// A quick count of the values. It is too high where strings hold brackets or commas.
pub fn estimate_values(json: &[u8]) -> usize {
    json.chunks(128).map(|chunk| count(chunk, precedes_value)).sum()
}

/// Summing in a byte lets the compiler use vector instructions. So `chunk` must be under 256 bytes.
fn count(chunk: &[u8], kind: impl Fn(u8) -> bool) -> usize {
    chunk.iter().map(|&byte| u8::from(kind(byte))).sum::<u8>().into()
}

fn precedes_value(byte: u8) -> bool {
    opens(byte) || byte == b','
}

fn opens(byte: u8) -> bool {
    matches!(byte, b'[' | b'{')
}

/// About how many keys and values it holds.
pub fn count_nodes(json: &str) -> usize {
    outside_strings(json).filter(|byte| b"[{:,".contains(byte)).count()
}

fn closes(byte: u8) -> bool {
    matches!(byte, b']' | b'}')
}

fn outside_strings(json: &str) -> impl Iterator<Item = u8> {
    let (mut quoted, mut escaped) = (false, false);
    json.bytes().filter(move |&byte| {
        quoted ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        !quoted
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_commas_in_strings_do_not_count() {
        let json = r#"[{"a": "[[[\"{{{,,,\\", "b": "]]]"}, [[1]]]"#;
        assert!(is_deeper_than(json, 2) && !is_deeper_than(json, 3));
        assert!(has_more_values_than(json, 5) && !has_more_values_than(json, 6));
    }
}
