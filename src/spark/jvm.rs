//! The heap that a JVM gets from all of its options.
//!
//! The last flag wins, in this order: `JAVA_TOOL_OPTIONS`, `JDK_JAVA_OPTIONS`, the command line,
//! `_JAVA_OPTIONS`.

use super::env::{Env, Resolved};
use super::{Settings, values};
use crate::amount::Memory;
use crate::workload::{Carrier, Invalid, Origin, Place, Pod, Problems, Sourced};

#[derive(Default)]
pub struct Jvm {
    max: Option<Sourced<Memory>>,
    initial: Option<Sourced<Memory>>,
    min: Option<Sourced<Memory>>,
}

impl Jvm {
    /// Reads what comes before the command line.
    pub fn begin(env: &Env, pod: &mut Pod) -> Self {
        let mut jvm = Self::default();
        for name in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"] {
            jvm.variable(env.peek(name, pod), &mut pod.problems);
        }
        jvm
    }

    /// Spark's own `-Xmx`, which is always there, though its value may not be known.
    pub fn set_max(&mut self, heap: Option<Sourced<Memory>>) {
        self.max = heap;
    }

    /// Spark's own `-Xms`.
    pub fn set_initial(&mut self, heap: Option<Sourced<Memory>>) {
        self.min.clone_from(&heap);
        self.initial = heap;
    }

    pub fn variable(&mut self, value: Option<Resolved>, problems: &mut Problems) {
        let Some(value) = value else { return };
        match &value.text {
            Some(text) => self.options(text, &value.origin.place, value.is_literal(), problems),
            None => *self = Self::default(),
        }
    }

    /// A role's `defaultJavaOptions` or `extraJavaOptions`. `is_forbidden` is Spark's own test for an
    /// `-Xmx` in them, which differs by role and version.
    pub fn setting(
        &mut self,
        settings: &Settings,
        key: &str,
        is_forbidden: impl Fn(&str) -> bool,
        problems: &mut Problems,
    ) {
        let Some(text) = settings.text(key) else {
            return;
        };
        let place = settings.place(key);
        if !is_forbidden(text) {
            return self.options(text, &place, !settings.is_confidential, problems);
        }
        let origin = Origin::at(Place::JvmFlag("-Xmx", Box::new(place)));
        problems.invalid.push(Invalid::new(
            origin,
            "Spark forbids it there, and sets the heap from its memory setting",
        ));
    }

    pub fn options(&mut self, text: &str, place: &Place, literal: bool, problems: &mut Problems) {
        const FLAGS: [&str; 5] =
            ["-Xmx", "-XX:MaxHeapSize=", "-Xms", "-XX:InitialHeapSize=", "-XX:MinHeapSize="];
        // Each flag counts where it last stands, and only that one is worth a message.
        let mut last: Vec<(&str, String)> = Vec::new();
        for word in shlex::Shlex::new(text) {
            if let Some(flag) = FLAGS.into_iter().find(|flag| word.starts_with(flag)) {
                last.retain(|(earlier, _)| *earlier != flag);
                last.push((flag, word[flag.len()..].to_owned()));
            }
        }
        for (flag, size) in last {
            let origin = Origin::at(Place::JvmFlag(flag, Box::new(place.clone())));
            let is_max = matches!(flag, "-Xmx" | "-XX:MaxHeapSize=");
            // A lower bound of 0 leaves the choice to the JVM, and `$` is for a shell to expand.
            let heap = if (!is_max && size == "0") || values::is_placeholder(&size) {
                None
            } else {
                problems.accept(
                    origin,
                    literal.then_some(&size),
                    values::parse_as_meant(&size, values::jvm_heap),
                )
            };
            match flag {
                "-Xms" => self.set_initial(heap),
                "-XX:InitialHeapSize=" => self.initial = heap,
                "-XX:MinHeapSize=" => self.min = heap,
                _ => self.max = heap,
            }
        }
    }

    /// Reads what comes after the command line, and gives `pod` its heap.
    pub fn finish(mut self, env: &Env, pod: &mut Pod) {
        self.variable(env.get("_JAVA_OPTIONS", pod), &mut pod.problems);
        // No repair may lower this heap: below an explicit -Xms, the JVM would not start.
        let pinned = self
            .initial
            .iter()
            .chain(&self.min)
            .any(|floor| matches!(floor.origin.place, Place::JvmFlag(..)));
        if let Some(max) = self.max.as_mut().filter(|_| pinned) {
            max.origin.carrier = Carrier::Other;
        }
        let floor = self.initial.into_iter().chain(self.min).max_by_key(|floor| floor.value);
        if let Some((max, floor)) =
            self.max.as_ref().zip(floor).filter(|(max, floor)| max.value < floor.value)
        {
            let reason =
                format!("it is below the initial heap of {floor}, so the JVM will not start");
            let rejected = Err::<(), _>(values::reject(reason, floor.value.to_spark()));
            pod.problems.accept(max.origin.clone(), Some(&max.value.to_spark()), rejected);
        }
        pod.heap = self.max;
    }
}
