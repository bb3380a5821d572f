//! What type a YAML scalar has. These are YAML 1.2's rules, so a namespace may be called `no`.

use std::borrow::Cow;

use serde_json::{Number, Value};
use serde_saphyr::granit_parser::{ScalarStyle, Tag};

pub fn value(text: Cow<str>, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, &'static str> {
    let is_plain = style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.original() != "!");
    match tag.and_then(Tag::core_suffix) {
        Some("null" | "bool" | "int" | "float") => {
            typed(&text).ok_or("a value does not fit its tag")
        }
        None if is_plain => Ok(typed(&text).unwrap_or_else(|| text.into())),
        _ => Ok(text.into()),
    }
}

fn typed(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "true" | "True" | "TRUE" => Some(true.into()),
        "false" | "False" | "FALSE" => Some(false.into()),
        _ => integer(text).or_else(|| Number::from_f64(text.parse().ok()?)).map(Value::Number),
    }
}

fn integer(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x', ..] => (16, &unsigned[2..]),
        [b'0', b'o', ..] => (8, &unsigned[2..]),
        [b'0', b'b', ..] => (2, &unsigned[2..]),
        [b'0'] | [b'1'..=b'9', ..] => (10, unsigned),
        _ => return None,
    };
    let is_group = |group: &str| !group.is_empty() && group.chars().all(|c| c.is_digit(radix));
    if !digits.split('_').all(is_group) {
        return None;
    }
    let size = i128::from_str_radix(&digits.replace('_', ""), radix).ok()?;
    Number::from_i128(if text.starts_with('-') { -size } else { size })
}
