//! A driver's executors, across the applications that it has started.

use super::{PodId, Table};

impl Table {
    /// Those that a quota counts. None for a pod that is no driver.
    pub fn executors_of(&self, driver: PodId) -> u64 {
        let owned = self.drivers.get(&driver).into_iter().flat_map(|driver| &driver.applications);
        let executors =
            owned.filter_map(|key| self.applications.get(key)).flat_map(|it| it.executors.values());
        executors.filter(|row| row.is_charged).count() as u64
    }
}
