//! Types that read manifests as people write them.

use std::fmt;
use std::ops::Deref;

use compact_str::CompactString;
use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer};

/// A value for which `null` means the same as leaving it out.
#[derive(Clone, Debug, Default)]
pub struct Nullable<T>(pub T);

impl<T> Deref for Nullable<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Nullable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Option::deserialize(deserializer).map(|value| Self(value.unwrap_or_default()))
    }
}

/// A field on which no verdict rests, so that another shape, as in a template, is not an error.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum IfReadable<T> {
    Read(T),
    Other(IgnoredAny),
}

impl<T> Default for IfReadable<T> {
    fn default() -> Self {
        Self::Other(IgnoredAny)
    }
}

impl<T: Clone + Default> IfReadable<T> {
    pub fn read(&self) -> Option<&T> {
        if let Self::Read(value) = self { Some(value) } else { None }
    }

    pub fn or_default(&self) -> T {
        self.read().cloned().unwrap_or_default()
    }
}

/// Any scalar, as text. People write `cpu: 1.5` and `value: 2`.
#[derive(Clone, Debug, Default)]
pub struct Text(CompactString);

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor)
    }
}

struct TextVisitor;

impl de::Visitor<'_> for TextVisitor {
    type Value = Text;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a number")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Text, E> {
        Ok(text.into())
    }

    fn visit_unit<E: de::Error>(self) -> Result<Text, E> {
        Ok(Text::default())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Text, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Text, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Text, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Text, E> {
        self.visit_str(&value.to_string())
    }
}

/// Why a value has the wrong shape. Serde's own message quotes the value, which may be a password.
pub fn without_values(error: &impl fmt::Display) -> String {
    let message = error.to_string();
    let Some((_, expected)) = message.rsplit_once(", expected ") else {
        return message;
    };
    let (expected, position) =
        expected.split_at(expected.find(" at line ").unwrap_or(expected.len()));
    let plain = match expected {
        "i8" | "i16" | "i32" | "i64" | "isize" => "a whole number",
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number from 0 up",
        "f32" | "f64" => "a number",
        "a sequence" => "a list",
        _ if expected.starts_with("struct ") => "a map",
        _ => expected,
    };
    format!("expected {plain}{position}")
}

/// Reads `value`. An error names the field at fault.
pub fn from_value<'de, T: Deserialize<'de>>(value: &'de serde_json::Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let cause = without_values(error.inner());
        match error.path().iter().next() {
            Some(_) => format!("{}: {cause}", crate::text::name(&error.path().to_string())),
            None => cause,
        }
    })
}
