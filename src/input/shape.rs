//! Bounds on JSON text, checked before any of it is built in memory.

pub fn is_deeper_than(json: &str, most: usize) -> bool {
    // Counting is far quicker than following strings, and settles it for an ordinary review.
    // Sums that fit a byte let the compiler take many bytes at a step.
    let count = |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(opens(byte))).sum::<u8>();
    if json.as_bytes().chunks(128).map(count).map(usize::from).sum::<usize>() <= most {
        return false;
    }
    let mut depth = 0usize;
    outside_strings(json).any(|byte| {
        depth = (depth + usize::from(opens(byte)))
            .saturating_sub(usize::from(matches!(byte, b']' | b'}')));
        depth > most
    })
}

pub fn has_more_values_than(json: &str, most: usize) -> bool {
    let mut starts = outside_strings(json).filter(|&byte| opens(byte) || byte == b',');
    json.len() > most && starts.nth(most).is_some()
}

fn opens(byte: u8) -> bool {
    matches!(byte, b'[' | b'{')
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
