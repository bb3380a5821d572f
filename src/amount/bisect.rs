//! Binary search over whole numbers.

/// The largest number from `least` to `most` that `holds`, where all smaller ones hold too.
pub fn largest(mut least: u64, mut most: u64, holds: impl Fn(u64) -> bool) -> Option<u64> {
    if least > most || !holds(least) {
        return None;
    }
    while least < most {
        let middle = most - (most - least) / 2;
        if holds(middle) {
            least = middle;
        } else {
            most = middle - 1;
        }
    }
    Some(least)
}
