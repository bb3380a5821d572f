//! Names that were meant to be others.

/// The one of `known` that `name` is a slip for. `None` if it is one of them, or like none.
pub fn near_miss<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().filter_map(|known| Some((slips(name, known)?, known)));
    let (_, nearest) = scored.min_by_key(|&(slips, known)| (slips, known != name))?;
    (nearest != name).then_some(nearest)
}

/// What was typed, before a word processor or a web page changed its hyphens, spaces and quotes.
/// `None` if it has no such character. The first of them is returned too.
pub fn as_typed(text: &str) -> Option<(String, char)> {
    let typed = |c: char| match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some("-"),
        '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{2018}'..='\u{201f}' | '\u{2060}' | '\u{feff}' => {
            Some("")
        }
        _ => (c.is_whitespace() && !c.is_ascii()).then_some(" "),
    };
    let first = text.chars().find(|&c| typed(c).is_some())?;
    let plain: String =
        text.chars().map(|c| typed(c).map_or_else(|| c.to_string(), String::from)).collect();
    Some((plain.trim().into(), first))
}

/// How many letters are wrong, if few are and all in one of the dotted words. Case and punctuation
/// count for nothing.
fn slips(name: &str, known: &str) -> Option<usize> {
    if name.len().abs_diff(known.len()) > 4 {
        return None;
    }
    if letters(name).eq(letters(known)) {
        return Some(0);
    }
    let mut wrong = name.split('.').zip(known.split('.')).filter(|(word, right)| word != right);
    let (word, right) = wrong.next()?;
    if wrong.next().is_some() || name.split('.').count() != known.split('.').count() {
        return None;
    }
    // Two slips turn one short word into another, as `ports` into `cores`.
    let most = if right.len() > 5 { 2 } else { 1 };
    Some(strsim::osa_distance(word, right)).filter(|&slips| slips <= most)
}

fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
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
