//! Spark's sizes: a whole number and a binary unit in any case, such as `2g` or `512MB`.

use super::{Amount, Memory, quantity};

/// What a number without a unit counts. It differs between settings.
#[derive(Clone, Copy)]
pub enum Bare {
    Bytes,
    Mib,
}

/// Spark before 4.2 lacks the `iec` spellings, `Gi` and `GiB`.
pub fn parse(text: &str, bare: Bare, iec: bool) -> Option<Memory> {
    let text = text.trim_ascii().to_ascii_lowercase();
    let (number, unit) = split(&text);
    let bits = match (unit, bare) {
        ("b", _) | ("", Bare::Bytes) => 0,
        ("", Bare::Mib) => 20,
        _ if unit.contains('i') && !iec => return None,
        _ => unit_bits(unit)?,
    };
    let count: u64 = number.parse::<i64>().ok()?.try_into().ok()?;
    count.checked_mul(1 << bits).map(Memory::from_units)
}

/// What the author of a size with a unit meant, even if Spark rejects it: `1.5g`, `2Gi`, `2 GB`.
pub fn meaning(text: &str) -> Option<Memory> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = split(&text);
    let bits = unit_bits(unit.trim_start())?;
    let size = Memory::from_units(quantity::whole(&format!("{number}Ki"))?);
    Some(size.times(1 << (bits - 10)).round_down())
        .filter(|size| (1..1 << 30).contains(&size.whole_mib()))
}

pub fn is_bare(text: &str) -> bool {
    text.trim().bytes().all(|byte| byte.is_ascii_digit())
}

fn split(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.');
    text.split_at(end.unwrap_or(text.len()))
}

fn unit_bits(unit: &str) -> Option<u32> {
    let unit = unit.strip_suffix('b').unwrap_or(unit);
    match unit.strip_suffix('i').unwrap_or(unit) {
        "k" => Some(10),
        "m" => Some(20),
        "g" => Some(30),
        "t" => Some(40),
        "p" => Some(50),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rejected_size_with_a_unit_still_has_a_meaning() {
        for (text, mib) in [("1.5g", 1536), ("2Gi", 2048), ("2 GB", 2048), ("512MiB", 512)] {
            assert_eq!(parse(text, Bare::Mib, false), None, "{text}");
            assert_eq!(meaning(text), Some(Memory::mib(mib)), "{text}");
        }
        for text in ["2048", "g", "-2g", "2gigs", "0g", "99999999999p", ""] {
            assert_eq!(meaning(text), None, "{text}");
        }
    }
}
