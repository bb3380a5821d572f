//! Spark's arithmetic for a container's memory: heap, overhead, off-heap and PySpark, in whole MiB.

use super::Forecast;
use crate::amount::spark_size::Bare;
use crate::amount::{Amount, Memory};
use crate::spark::settings::Read;
use crate::spark::{Language, Operator, executor, keys, values};
use crate::workload::{Limit, Origin, Overhead, Pod, Problems, Role, Sizing, Source, Sourced};

/// An executor's memory outside its heap.
pub struct Extras {
    pub off_heap: Option<Sourced<Memory>>,
    pub pyspark: Option<Sourced<Memory>>,
    /// How much of it Spark adds to the pod, if that is known.
    sized: Option<Memory>,
}

impl Default for Extras {
    fn default() -> Self {
        Self { off_heap: None, pyspark: None, sized: Some(Memory::default()) }
    }
}

impl Forecast<'_> {
    pub(super) fn extras(self, problems: &mut Problems) -> Extras {
        let settings = &self.submission.settings;
        let off_heap = executor::off_heap(settings, self.version, problems);
        let pyspark = settings.read(keys::PYSPARK_MEMORY, problems, |text| {
            values::size(text, Bare::Mib, self.version)
        });
        let python = self.submission.language == Language::Python;
        // Only a cluster-mode submit tells the driver that the application is Python.
        let known_as_python = if self.in_cluster_mode() {
            python
        } else {
            Language::of_settings(settings) == Language::Python
        };

        let sized = |extra: &Read<Memory>, added: bool| {
            if added { extra.clone().value_or(Memory::default()) } else { Some(Memory::default()) }
        };
        let sized = sized(&off_heap, self.version.sizes_pods_for_off_heap())
            .zip(sized(&pyspark, known_as_python));
        Extras {
            sized: sized.map(|(off_heap, pyspark)| off_heap.plus(pyspark)),
            off_heap: off_heap.known(),
            pyspark: pyspark
                .known()
                .filter(|pyspark| (python || known_as_python) && pyspark.value.units() > 0),
        }
    }

    /// Kubeflow's operator runs a spark-submit of its own, which may not read `Gi` when the image's does.
    pub(super) fn doubt_binary_size(self, key: &str, problems: &mut Problems) {
        let settings = &self.submission.settings;
        if self.submission.driver_exists {
            return;
        }
        let (Some(Operator::Kubeflow), Some(text)) = (self.submission.operator, settings.text(key))
        else {
            return;
        };
        let on = |version| values::size(text, Bare::Mib, version);
        if let (Ok(size), Err(_)) = (on(self.version), on(Operator::Kubeflow.oldest_spark())) {
            let reason = "the operator's own Spark reads it, and before 4.2 takes only a unit such as m or g";
            let rejection = values::reject::<()>(reason, size.to_spark()).in_doubt(true);
            problems.accept(settings.origin(key), Some(text), Err(rejection));
        }
    }

    pub(super) fn size_memory(self, pod: &mut Pod, heap: Option<Memory>, extras: &Extras) {
        let (settings, keys) = (&self.submission.settings, keys::of(pod.role));
        let rule = self.overhead(pod.role, &mut pod.problems);
        let overhead = heap.and_then(|heap| rule.of(heap));
        let (heap_place, overhead_place) =
            (settings.place(keys.memory), settings.place(keys.overhead));

        let total = heap.zip(overhead).zip(extras.sized).map(|((heap, overhead), extras)| {
            let source = Source::MemorySum {
                heap: heap_place.clone(),
                overhead,
                overhead_is_stated: settings.has(keys.overhead),
                has_extras: extras.units() > 0,
            };
            Origin::new(source, overhead_place.clone()).of(Memory::total([heap, overhead, extras]))
        });
        pod.memory.limit = total.clone().map_or(Limit::Unknown, Limit::Set);
        pod.memory.request = total;
        pod.sizing = Some(Sizing {
            heap_place,
            overhead_place,
            heap,
            extras: extras.sized.unwrap_or_default(),
            overhead: rule,
            sets_limit: true,
        });
    }

    fn overhead(self, role: Role, problems: &mut Problems) -> Overhead {
        let (settings, keys) = (&self.submission.settings, keys::of(role));
        let size = |key, problems: &mut Problems| {
            settings.read(key, problems, |text| values::size(text, Bare::Mib, self.version))
        };
        let explicit = size(keys.overhead, problems).or_else(|| size(keys.yarn_overhead, problems));

        let minimum = if self.version.has_min_overhead() {
            size(keys.min_overhead, problems)
        } else {
            Read::Unset
        };
        let own_factor = if self.version.has_role_overhead_factor() {
            settings.read(keys.overhead_factor, problems, values::role_factor)
        } else {
            Read::Unset
        };
        // Both roles read the shared factor. Report it once: for the driver, if Spark is yet to build that.
        let mut unsaid = Problems::default();
        let shared_problems =
            if role == Role::Executor && self.in_cluster_mode() && !self.submission.driver_exists {
                &mut unsaid
            } else {
                problems
            };
        let shared_factor = settings.read(keys::OVERHEAD_FACTOR, shared_problems, |text| {
            values::shared_factor(text, self.version)
        });

        if !matches!(explicit, Read::Unset) {
            return explicit.known().map_or(Overhead::Unknown, |it| Overhead::Stated(it.value));
        }
        let non_jvm = self.in_cluster_mode() && self.submission.language != Language::Jvm;
        let factor = own_factor.or_else(|| shared_factor).value_or(if non_jvm {
            Overhead::NON_JVM_FACTOR
        } else {
            Overhead::JVM_FACTOR
        });
        match factor.zip(minimum.value_or(Memory::MIN_OVERHEAD)) {
            Some((factor, minimum)) => Overhead::Share { factor, minimum },
            None => Overhead::Unknown,
        }
    }
}
