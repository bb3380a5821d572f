//! The many ways to write one amount.

use fastrand::Rng;

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    *rng.choice(choices).unwrap()
}

pub fn percent(rng: &mut Rng, chance: u8) -> bool {
    rng.u8(..100) < chance
}

/// About `mib` MiB, in a unit that every Spark reads. Large units round up, and small ones add a
/// part of a MiB, which Spark must drop.
pub fn size(rng: &mut Rng, mib: u64) -> String {
    let (number, units): (_, &[_]) = match rng.u8(..40) {
        0..14 => (mib, &["m", "m", "mb"]),
        14..28 => (mib.div_ceil(1 << 10), &["g", "g", "gb"]),
        28..33 => ((mib << 10) + rng.u64(..1 << 10), &["k", "kb"]),
        33..37 => ((mib << 20) + rng.u64(..1 << 20), &["b"]),
        37..39 => (mib.div_ceil(1 << 20), &["t", "tb"]),
        _ => (mib.div_ceil(1 << 30), &["p", "pb"]),
    };
    let unit = pick(rng, units);
    let text = format!("{number}{}", any_case(rng, unit));
    padded(rng, &text)
}

/// As [`size`], for settings that take a bare number as MiB.
pub fn size_or_bare_mib(rng: &mut Rng, mib: u64) -> String {
    if percent(rng, 20) { padded(rng, &mib.to_string()) } else { size(rng, mib) }
}

/// A Kubernetes quantity of CPU.
pub fn cpu(rng: &mut Rng, millis: u32) -> String {
    match rng.u8(..10) {
        0..4 => format!("{millis}m"),
        4 => format!("{}.{:03}", millis / 1000, millis % 1000),
        _ => (f64::from(millis) / 1000.0).to_string(),
    }
}

pub fn boolean(rng: &mut Rng, value: bool) -> String {
    let text = any_case(rng, &value.to_string());
    padded(rng, &text)
}

pub fn padded(rng: &mut Rng, text: &str) -> String {
    match rng.u8(..30) {
        0 => format!(" {text}"),
        1 => format!("{text} "),
        2 => format!("\t{text}  "),
        _ => text.to_owned(),
    }
}

fn any_case(rng: &mut Rng, text: &str) -> String {
    match rng.u8(..10) {
        0..2 => text.to_uppercase(),
        2 => text[..1].to_uppercase() + &text[1..],
        _ => text.to_owned(),
    }
}
