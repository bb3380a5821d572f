//! How many executors a job may run.

use super::Forecast;
use crate::spark::settings::Read;
use crate::spark::{Master, keys, values};
use crate::workload::{Origin, Problems, Scale, Source};

const DEFAULT_INSTANCES: u64 = 2;

impl Forecast<'_> {
    pub(super) fn scale(self, problems: &mut Problems) -> Scale {
        let settings = &self.submission.settings;
        let unbounded = |cause: Source, cap: &str, in_cores| Scale::Unbounded {
            origin: Origin::new(cause, settings.place(cap)),
            in_cores,
        };

        let dynamic = [
            (keys::DYNAMIC_ENABLED, keys::DYNAMIC_MAX),
            (keys::STREAMING_DYNAMIC_ENABLED, keys::STREAMING_DYNAMIC_MAX),
        ];
        let mut by_count = None;
        for (switch, max) in dynamic {
            by_count = match settings.read(switch, problems, values::boolean).value_or(false) {
                Some(false) => continue,
                None => Some(Scale::Unknown),
                Some(true) => Some(match settings.read(max, problems, values::count) {
                    Read::Set(count) => Scale::Executors(count),
                    Read::Unknown => Scale::Unknown,
                    Read::Unset => unbounded(Source::NoDynamicMaximum, max, false),
                }),
            };
            break;
        }

        if matches!(self.master, Master::Standalone | Master::Mesos) {
            return match (settings.read(keys::CORES_MAX, problems, values::cores), by_count) {
                (Read::Set(cores), _) => Scale::Cores(cores),
                (Read::Unset, Some(Scale::Executors(count))) => Scale::Executors(count),
                (Read::Unset, _) => unbounded(Source::NoCoresCap, keys::CORES_MAX, true),
                (Read::Unknown, _) => Scale::Unknown,
            };
        }
        by_count.unwrap_or_else(|| {
            let instances =
                settings.read_or(keys::INSTANCES, DEFAULT_INSTANCES, problems, |text| {
                    match values::count(text)? {
                        0 => Err(values::reject(
                            "without dynamic allocation, Spark needs at least 1",
                            "1",
                        )),
                        count => Ok(count),
                    }
                });
            instances.map_or(Scale::Unknown, Scale::Executors)
        })
    }
}
