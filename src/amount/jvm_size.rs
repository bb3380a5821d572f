//! The JVM's sizes, as in `-Xmx2g`: a whole number and at most one letter. A bare number is bytes.

use super::{Amount, Memory};

pub fn parse(text: &str) -> Option<Memory> {
    let bits = match text.bytes().last()?.to_ascii_lowercase() {
        b'k' => 10,
        b'm' => 20,
        b'g' => 30,
        b't' => 40,
        _ => 0,
    };
    let number = if bits == 0 { text } else { &text[..text.len() - 1] };
    let (digits, radix) = match number.get(..2) {
        Some("0x" | "0X") => (&number[2..], 16),
        _ => (number, 10),
    };
    if digits.starts_with('+') {
        return None;
    }
    let bytes = u64::from_str_radix(digits, radix).ok()?.checked_mul(1 << bits)?;
    Some(Memory::from_units(bytes))
}
