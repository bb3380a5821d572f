//! Spark's arithmetic for a container's memory: heap, overhead, off-heap and PySpark, in whole MiB.

use super::Forecast;
use crate::amount::spark_size::Bare;
use crate::amount::{Amount, Memory};
use crate::spark::settings::Read;
use crate::spark::{Language, keys, values};
use crate::workload::{Limit, Origin, Pod, Problems, Role, Sizing, Source, Sourced};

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
        let off_heap = match settings
            .read(keys::OFF_HEAP_ENABLED, problems, values::boolean)
            .value_or(false)
        {
            Some(true) => self.off_heap(problems),
            Some(false) => Read::Unset,
            None => Read::Unknown,
        };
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

    fn off_heap(self, problems: &mut Problems) -> Read<Memory> {
        let settings = &self.submission.settings;
        let too_small =
            || values::reject("off-heap memory is enabled, so Spark needs at least 1m of it", "1g");
        let size = settings.read(keys::OFF_HEAP_SIZE, problems, |text| {
            Some(values::size(text, Bare::Bytes, self.version)?)
                .filter(|size| size.units() > 0)
                .ok_or_else(too_small)
        });
        let unset = Origin::new(Source::Omitted, settings.place(keys::OFF_HEAP_SIZE));
        size.or_else(|| problems.accept(unset, None, Err(too_small())).into())
    }

    pub(super) fn size_memory(self, pod: &mut Pod, heap: Option<Memory>, extras: &Extras) {
        let (settings, keys) = (&self.submission.settings, keys::of(pod.role));
        let (overhead, standard_overhead) = self.overhead(pod.role, heap, &mut pod.problems);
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
            standard_overhead,
        });
    }

    /// The overhead, and whether it follows the rule that Spark applies to JVM jobs by default.
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_precision_loss,
        reason = "Spark's own arithmetic"
    )]
    #[expect(clippy::float_cmp, reason = "only the default itself counts as standard")]
    fn overhead(
        self,
        role: Role,
        heap: Option<Memory>,
        problems: &mut Problems,
    ) -> (Option<Memory>, bool) {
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
        // Both roles use the shared factor, and its problems need saying only once.
        let mut unsaid = Problems::default();
        let shared_problems =
            if role == Role::Executor && self.in_cluster_mode() { &mut unsaid } else { problems };
        let shared_factor = settings.read(keys::OVERHEAD_FACTOR, shared_problems, |text| {
            values::shared_factor(text, self.version)
        });

        if !matches!(explicit, Read::Unset) {
            return (explicit.known().map(|overhead| overhead.value), false);
        }
        let non_jvm = self.in_cluster_mode() && self.submission.language != Language::Jvm;
        let factor = own_factor.or_else(|| shared_factor).value_or(if non_jvm { 0.4 } else { 0.1 });
        let Some((factor, minimum)) = factor.zip(minimum.value_or(Memory::MIN_OVERHEAD)) else {
            return (None, false);
        };
        let share = |heap: Memory| {
            Memory::mib(((factor * heap.whole_mib() as f64) as i32).unsigned_abs().into())
        };
        (
            heap.map(|heap| share(heap).max(minimum)),
            factor == 0.1 && minimum == Memory::MIN_OVERHEAD,
        )
    }
}
