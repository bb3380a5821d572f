//! Child processes that never outlive their test.

use std::fs;
use std::io::{self, BufRead, BufReader, PipeReader, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::param::clock_ticks_per_second;
pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use tempfile::NamedTempFile;

use super::{PATIENCE, eventually};

/// A running program. Dropping it kills it, and shows its last output if the test is failing.
pub struct Process {
    name: String,
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    _unread: Option<PipeReader>,
}

/// What a finished program left.
#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        Self::spawn_reading(command, Stdio::null())
    }

    /// Both of its outputs go to one pipe, which is read up to the first line that holds `last` and
    /// never again. That much becomes its `stderr()`.
    pub fn spawn_unread(command: &mut Command, last: &str) -> Self {
        let (pipe, output) = io::pipe().unwrap();
        let name = command.get_program().to_string_lossy().into_owned();
        let child = command.stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
        // The command keeps its ends of the pipe, which would hide the end of a failed program.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let [stdout, mut stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        for line in BufReader::new(&pipe).lines().map(Result::unwrap) {
            writeln!(stderr, "{line}").unwrap();
            if line.contains(last) {
                break;
            }
        }
        Self { name, child, stdout, stderr, _unread: Some(pipe) }
    }

    /// Runs a program to its end, with `stdin` as its input.
    #[track_caller]
    pub fn run(command: &mut Command, stdin: &str) -> Output {
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(stdin.as_bytes()).unwrap();
        input.rewind().unwrap();
        Self::spawn_reading(command, input.into()).wait(PATIENCE)
    }

    fn spawn_reading(command: &mut Command, stdin: Stdio) -> Self {
        let name = command.get_program().to_string_lossy().into_owned();
        let stdout = NamedTempFile::new().unwrap();
        let stderr = NamedTempFile::new().unwrap();
        let child = command
            .stdin(stdin)
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {name}: {error}"));
        Self { name, child, stdout, stderr, _unread: None }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn stdout(&self) -> String {
        read_lossily(self.stdout.path())
    }

    pub fn stderr(&self) -> String {
        read_lossily(self.stderr.path())
    }

    #[track_caller]
    pub fn signal(&mut self, signal: Signal) {
        // Once the child has been waited for, its pid may be another process's.
        self.assert_running();
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Kills the program if it still runs, and returns once it is gone.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    #[track_caller]
    pub fn assert_running(&mut self) {
        if let Some(status) = self.exit_status() {
            panic!("{} ended with {status}", self.name);
        }
    }

    #[track_caller]
    pub fn wait(&mut self, deadline: Duration) -> Output {
        let description = format!("{} to exit", self.name);
        let status = eventually(&description, deadline, || self.exit_status());
        Output { status, stdout: self.stdout(), stderr: self.stderr() }
    }

    /// The most memory that the running program has had resident, in bytes. Linux only.
    pub fn peak_rss(&self) -> u64 {
        self.memory("VmHWM").expect("the process is running")
    }

    /// A field of `/proc/PID/status` in bytes, while the program runs.
    pub fn memory(&self, field: &str) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).ok()?;
        let value = status.lines().find_map(|line| line.strip_prefix(field))?;
        Some(value.split_whitespace().nth(1)?.parse::<u64>().ok()? * 1024)
    }

    /// The user and system time that the running program has used. Linux only.
    pub fn cpu_time(&self) -> Duration {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.pid())).unwrap();
        let times = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
        let ticks: u64 = times.map(|ticks| ticks.parse::<u64>().unwrap()).sum();
        Duration::from_millis(ticks * 1000 / clock_ticks_per_second())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let output = self.stdout() + &self.stderr();
            let is_java_frame = |line: &str| line.starts_with("\tat ");
            let lines: Vec<_> = output.lines().filter(|line| !is_java_frame(line)).collect();
            let last = lines[lines.len().saturating_sub(15)..].join("\n");
            eprintln!("--- the last output of {} ---\n{last}", self.name);
        }
    }
}

impl Output {
    /// The standard output of a program that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.status.success(), "{}\n{}{}", self.status, self.stdout, self.stderr);
        self.stdout
    }
}

fn read_lossily(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
