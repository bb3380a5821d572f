//! What a program costs from its start to its end.

use std::fs;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::param::clock_ticks_per_second;

use crate::support::{PATIENCE, Process, assert_contains};
use crate::{median, mib, rounds};

/// CPU time is counted in ticks of 10 ms, so a quick program is run again until this has passed.
const LONG_ENOUGH: Duration = Duration::from_millis(400);

/// The time is the mean over the runs.
pub struct Cost {
    pub cpu_ms: f64,
    pub peak_mib: f64,
}

impl Cost {
    /// The medians over several rounds.
    pub fn typical(measure: impl FnMut() -> Self) -> Self {
        let costs = rounds(measure);
        let of = |figure: fn(&Self) -> f64| median(costs.iter().map(figure));
        Self { cpu_ms: of(|it| it.cpu_ms), peak_mib: of(|it| it.peak_mib) }
    }

    /// The program must print each of `expected`.
    pub fn of(command: &mut Command, expected: &[&str]) -> Self {
        let cpu_before = cpu_ms_of_ended_children();
        let (mut runs, mut wall, mut peak) = (0.0, Duration::ZERO, 0);
        while wall < LONG_ENOUGH {
            let started = Instant::now();
            let mut process = Process::spawn(command);
            // An ended process has no figures for its memory.
            while let Some(so_far) = process.memory("VmHWM") {
                assert!(started.elapsed() < 5 * PATIENCE, "{command:?} does not end");
                peak = peak.max(so_far);
                sleep(Duration::from_millis(1));
            }
            wall += started.elapsed();
            runs += 1.0;
            let output = process.wait(PATIENCE);
            let printed = output.stdout + &output.stderr;
            for part in expected {
                assert_contains(&printed, part);
            }
        }
        Self { cpu_ms: (cpu_ms_of_ended_children() - cpu_before) / runs, peak_mib: mib(peak) }
    }
}

/// The fields `cutime` and `cstime`.
fn cpu_ms_of_ended_children() -> f64 {
    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    let times = stat.rsplit_once(") ").unwrap().1.split(' ').skip(13).take(2);
    let ticks: f64 = times.map(|ticks| ticks.parse::<f64>().unwrap()).sum();
    ticks * 1000.0 / clock_ticks_per_second() as f64
}
