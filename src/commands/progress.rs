//! A line of progress on standard error, if that is a terminal.

use std::fmt::Display;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::ProgressBar;

/// A run that is over sooner shows no progress.
const QUIET_START: Duration = Duration::from_millis(300);

static PROGRESS: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::new_spinner);

pub fn show(line: impl Display) {
    if PROGRESS.elapsed() > QUIET_START {
        PROGRESS.set_message(line.to_string());
    }
}

pub fn clear() {
    PROGRESS.finish_and_clear();
}
