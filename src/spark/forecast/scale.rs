//! How many executors a job may run, and how many it starts with.

use super::Forecast;
use crate::spark::settings::Read;
use crate::spark::{Master, Submission, keys, values};
use crate::workload::{Origin, Problems, Scale, Source, Sourced};

const DEFAULT_INSTANCES: u64 = 2;

type Count = Option<Sourced<u64>>;

impl Submission {
    /// The executors that a driver on Kubernetes keeps asking for, even with no task to run.
    pub fn min_executors(&self) -> Count {
        let (key, default) = if self.settings.is_on(keys::DYNAMIC_ENABLED) {
            (keys::DYNAMIC_MIN, 0)
        } else if self.settings.is_on(keys::STREAMING_DYNAMIC_ENABLED) {
            (keys::STREAMING_DYNAMIC_MIN, 1)
        } else {
            (keys::INSTANCES, DEFAULT_INSTANCES)
        };
        self.settings.read_or(key, default, &mut Problems::default(), values::count)
    }
}

impl Forecast<'_> {
    pub(super) fn scale(self, problems: &mut Problems) -> (Scale, Count) {
        let settings = &self.submission.settings;
        let dynamic = self.dynamic_scale(problems);
        if matches!(self.master, Master::Standalone | Master::Mesos) {
            let scale = match (settings.read(keys::CORES_MAX, problems, values::cores), dynamic) {
                (Read::Set(cores), _) => Scale::Cores(cores),
                (Read::Unset, Some((Scale::Executors(count), _))) => Scale::Executors(count),
                (Read::Unset, _) => self.unbounded(Source::NoCoresCap, keys::CORES_MAX),
                (Read::Unknown, _) => Scale::Unknown,
            };
            return (scale, None);
        }
        dynamic.unwrap_or_else(|| {
            let instances = self.fixed_instances(problems);
            (instances.clone().map_or(Scale::Unknown, Scale::Executors), instances)
        })
    }

    fn fixed_instances(self, problems: &mut Problems) -> Count {
        let settings = &self.submission.settings;
        let may_be_dynamic = settings.has_unseen_defaults && !settings.has(keys::DYNAMIC_ENABLED);
        let positive = |text: &str| match values::count(text)? {
            0 => Err(values::reject("without dynamic allocation, Spark needs at least 1", "1")
                .in_doubt(may_be_dynamic && !settings.is_rejected(keys::INSTANCES))),
            count => Ok(count),
        };
        settings.read_or(keys::INSTANCES, DEFAULT_INSTANCES, problems, positive)
    }

    /// `None` if dynamic allocation is off.
    fn dynamic_scale(self, problems: &mut Problems) -> Option<(Scale, Count)> {
        let settings = &self.submission.settings;
        let mut is_on = |key| settings.read(key, problems, values::boolean).value_or(false);
        let key = match (is_on(keys::DYNAMIC_ENABLED), is_on(keys::STREAMING_DYNAMIC_ENABLED)) {
            (Some(true), _) => keys::DYNAMIC_MAX,
            (Some(false), Some(true)) => keys::STREAMING_DYNAMIC_MAX,
            (Some(false), Some(false)) => return None,
            _ => return Some((Scale::Unknown, None)),
        };
        let most = settings.read(key, problems, |text| match values::count(text)? {
            0 => Err(values::reject("dynamic allocation needs a maximum of at least 1", "1")),
            most => Ok(most),
        });
        let initial = match key {
            keys::DYNAMIC_MAX => self.initial_executors(most.clone().known().as_ref(), problems),
            _ => None,
        };
        let scale = match most {
            Read::Set(count) => Scale::Executors(count),
            Read::Unknown => Scale::Unknown,
            Read::Unset => self.unbounded(Source::NoDynamicMaximum, key),
        };
        Some((scale, initial))
    }

    /// Dynamic allocation starts with the largest of three settings.
    fn initial_executors(self, most: Option<&Sourced<u64>>, problems: &mut Problems) -> Count {
        let settings = &self.submission.settings;
        // Every cluster manager checks the minimum. Only Kubernetes and YARN check the other two.
        let checks_all = matches!(self.master, Master::Kubernetes | Master::Other);
        let counts = [keys::DYNAMIC_MIN, keys::DYNAMIC_INITIAL, keys::INSTANCES].map(|key| {
            settings.read_or(key, 0, problems, |text| match (values::count(text)?, most) {
                (count, Some(most))
                    if count > most.value && (checks_all || key == keys::DYNAMIC_MIN) =>
                {
                    let reason =
                        format!("it is above the maximum of {most}, so the driver will stop");
                    Err(values::reject(reason, most.value.to_string()))
                }
                (count, _) => Ok(count),
            })
        });
        counts.into_iter().collect::<Option<Vec<_>>>()?.into_iter().max_by_key(|count| count.value)
    }

    fn unbounded(self, cause: Source, cap: &str) -> Scale {
        let origin = Origin::new(cause, self.submission.settings.place(cap));
        Scale::Unbounded { origin, in_cores: cap == keys::CORES_MAX }
    }
}
