//! Kubernetes quantities: `500m`, `1.5`, `2Gi`, `1e3`. Case decides, and `m` is a thousandth.
//!
//! Values round up, as Kubernetes rounds them, and saturate. Negative ones are not read.

/// More digits than this cannot change a 64-bit result by more than its rounding.
const SIGNIFICANT_DIGITS: usize = 20;

pub fn whole(text: &str) -> Option<u64> {
    scaled(text, 0)
}

pub fn thousandths(text: &str) -> Option<u64> {
    scaled(text, 3)
}

/// The quantity times ten to the power of `scale`.
fn scaled(text: &str, scale: i64) -> Option<u64> {
    let text = text.trim();
    let text = text.strip_prefix('+').unwrap_or(text);
    let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = &text[..text.len() - suffix.len()];
    let (integer, fraction) = number.split_once('.').unwrap_or((number, ""));
    if fraction.contains('.') || integer.len() + fraction.len() == 0 {
        return None;
    }
    let (bits, exponent) = powers(suffix)?;

    let mut digits = integer.bytes().chain(fraction.bytes()).skip_while(|&digit| digit == b'0');
    let kept = digits.by_ref().take(SIGNIFICANT_DIGITS);
    let mantissa = kept.fold(0, |value, digit| value * 10 + u128::from(digit - b'0'));
    let inexact = digits.clone().any(|digit| digit != b'0');
    let shift = i64::try_from(digits.count()).ok()? - i64::try_from(fraction.len()).ok()?;

    let value = (mantissa + u128::from(inexact)) << bits;
    let exponent = exponent + shift + scale;
    let power = 10u128.saturating_pow(exponent.unsigned_abs().try_into().unwrap_or(u32::MAX));
    let value = if exponent < 0 { value.div_ceil(power) } else { value.saturating_mul(power) };
    Some(value.try_into().unwrap_or(u64::MAX))
}

/// A suffix as a power of two and a power of ten.
fn powers(suffix: &str) -> Option<(u32, i64)> {
    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].into_iter().zip((10..).step_by(10));
    let decimal =
        ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].into_iter().zip((-9..).step_by(3));
    let mut named = binary
        .map(|(name, bits)| (name, (bits, 0)))
        .chain(decimal.map(|(name, exponent)| (name, (0, exponent))));
    match named.find(|(name, _)| *name == suffix) {
        Some((_, powers)) => Some(powers),
        None => Some((0, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_exact_and_round_up() {
        for (text, expected) in [
            ("1", 1),
            ("1.", 1),
            (".5", 1),
            ("+2k", 2000),
            ("512m", 1),
            ("1.5Gi", 1_610_612_736),
            ("1G", 1_000_000_000),
            ("1E", 1_000_000_000_000_000_000),
            ("1E6", 1_000_000),
            ("12e-1", 2),
            ("0e999", 0),
            ("1e-999", 1),
            ("1e999", u64::MAX),
            ("99999999999999999999999999Ei", u64::MAX),
            ("1.000000000000000000000000000001", 2),
            ("0000000000000000000000000000007", 7),
        ] {
            assert_eq!(whole(text), Some(expected), "{text}");
        }
        assert_eq!(thousandths("1.1"), Some(1100));
        assert_eq!(thousandths("100u"), Some(1));
    }

    #[test]
    fn other_spellings_are_not_quantities() {
        for text in ["", ".", "Gi", "2g", "2K", "2gi", "2 Gi", "1.2.3", "1e", "-1", "0x10"] {
            assert_eq!(whole(text), None, "{text}");
        }
    }
}
