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

/// The times are means over the runs.
pub struct Cost {
    pub cpu_ms: f64,
    pub wall_ms: f64,
    pub peak_mib: f64,
}

impl Cost {
    /// The medians for a small and a large input, which take turns.
    pub fn in_turn<T>(inputs: &[T; 2], measure: impl Fn(&T) -> Self) -> [Self; 2] {
        let rounds = rounds(|| inputs.each_ref().map(&measure));
        [0, 1].map(|size| Self::median(&rounds.each_ref().map(|round| &round[size])))
    }

    /// The medians for one input.
    pub fn typical(measure: impl FnMut() -> Self) -> Self {
        Self::median(&rounds(measure).each_ref())
    }

    fn median(costs: &[&Self]) -> Self {
        let of = |figure: fn(&Self) -> f64| median(costs.iter().copied().map(figure));
        Self {
            cpu_ms: of(|it| it.cpu_ms),
            wall_ms: of(|it| it.wall_ms),
            peak_mib: of(|it| it.peak_mib),
        }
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
        Self {
            cpu_ms: (cpu_ms_of_ended_children() - cpu_before) / runs,
            wall_ms: wall.as_secs_f64() * 1000.0 / runs,
            peak_mib: mib(peak),
        }
    }
}

/// The fields `cutime` and `cstime`.
fn cpu_ms_of_ended_children() -> f64 {
    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    let times = stat.rsplit_once(") ").unwrap().1.split(' ').skip(13).take(2);
    let ticks: f64 = times.map(|ticks| ticks.parse::<f64>().unwrap()).sum();
    ticks * 1000.0 / clock_ticks_per_second() as f64
}
