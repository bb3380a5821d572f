//! Waiting for something that happens in another process.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// A deadline that a busy two-core machine meets. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_mins(2);

/// Polls until `attempt` gives a value, and panics with the description once the deadline passes.
#[track_caller]
pub fn eventually<T>(
    description: &str,
    deadline: Duration,
    mut attempt: impl FnMut() -> Option<T>,
) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        let waited = start.elapsed();
        assert!(waited < deadline, "gave up after {deadline:?} waiting for: {description}");
        // Short waits end promptly, and long ones leave the CPU to what they wait for.
        sleep((waited / 10).clamp(Duration::from_millis(5), Duration::from_millis(200)));
    }
}
