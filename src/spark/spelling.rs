//! Names that were meant to be others.

/// The one of `known` that `name` is a slip for. `None` if it is one of them, or like none.
pub fn near_miss<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().filter_map(|known| Some((slips(name, known)?, known)));
    let (_, nearest) = scored.min_by_key(|&(slips, known)| (slips, known != name))?;
    (nearest != name).then_some(nearest)
}

/// How many letters are wrong, if few are and all in one of the dotted words. Case and punctuation
/// count for nothing.
fn slips(name: &str, known: &str) -> Option<usize> {
    if name.len().abs_diff(known.len()) > 4 {
        return None;
    }
    // Most names share their start, so the end tells them apart sooner.
    if letters(name).rev().eq(letters(known).rev()) {
        return Some(0);
    }
    let same = name.bytes().zip(known.bytes()).take_while(|(own, right)| own == right).count();
    let start =
        known.as_bytes()[..same].iter().rposition(|&byte| byte == b'.').map_or(0, |dot| dot + 1);
    let ((word, rest), (right, right_rest)) =
        (first_word(&name[start..]), first_word(&known[start..]));
    // Two slips turn one short word into another, as `ports` into `cores`.
    let most = if right.len() > 5 { 2 } else { 1 };
    if rest != right_rest || word.chars().count().abs_diff(right.len()) > most {
        return None;
    }
    Some(strsim::osa_distance(word, right)).filter(|&slips| slips <= most)
}

fn first_word(name: &str) -> (&str, &str) {
    name.split_at(name.bytes().position(|byte| byte == b'.').unwrap_or(name.len()))
}

fn letters(name: &str) -> impl DoubleEndedIterator<Item = u8> {
    name.bytes()
        .filter(|byte| !matches!(byte, b'.' | b'_' | b'-' | b' '))
        .map(|byte| byte.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spark::keys;

    #[test]
    fn a_slip_names_its_key_and_another_real_key_does_not() {
        for (name, meant) in [
            ("spark.executor.memeory", Some("spark.executor.memory")),
            ("spark.excutor.cores", Some("spark.executor.cores")),
            ("sprak.driver.memory", Some("spark.driver.memory")),
            ("spark.executor.memory.overhead", Some("spark.executor.memoryOverhead")),
            ("spark.dynamicallocation.maxexecutors", Some(keys::DYNAMIC_MAX)),
            ("spark.dynamicAllocation.maxExecutor", Some(keys::DYNAMIC_MAX)),
            (keys::DYNAMIC_MIN, None),
            ("spark.driver.port", None),
            ("spark.executor.id", None),
            ("spark.yarn.am.memory", None),
        ] {
            assert_eq!(near_miss(name, keys::sizing()), meant, "{name}");
        }
    }
}
