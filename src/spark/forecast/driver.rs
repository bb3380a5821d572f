//! The driver, and the pod that it runs in.

use super::{Extras, Forecast, PodBuilder};
use crate::amount::spark_size::Bare;
use crate::amount::{Cores, Memory};
use crate::spark::driver::{self, DriverJvm};
use crate::spark::env::Env;
use crate::spark::{ClientContainer, HostContainer, Launch, Master, keys, values};
use crate::workload::{Limit, Pod, Problems, Role, Sourced, Stage};

impl<'a> Forecast<'a> {
    pub(super) fn driver(self) -> Pod {
        let mut pod = match &self.submission.launch {
            Launch::Cluster | Launch::Pod(..) => self.built_driver(),
            Launch::Client(container) => self.client_driver(container),
            Launch::Hosted(host) => self.hosted_driver(host),
        };
        pod.min_heap = driver::min_heap(&self.submission.settings);
        pod
    }

    pub(super) fn with_driver_env<T>(self, read: impl FnOnce(&Env) -> T) -> T {
        match &self.submission.launch {
            Launch::Hosted(host) => host.container().with_env(&host.exported, self.budget, read),
            _ => PodBuilder::new(self.submission, Role::Driver, &[]).with_env(self.budget, read),
        }
    }

    fn jvm(self) -> DriverJvm<'a> {
        let (settings, is_daemon) = (&self.submission.settings, self.submission.is_daemon);
        DriverJvm { settings, version: self.version, is_daemon }
    }

    fn default_heap(self) -> Sourced<Memory> {
        self.submission.settings.origin(keys::DRIVER.memory).of(driver::DEFAULT_HEAP)
    }

    fn driver_cores(self, pod: &mut Pod) {
        let settings = &self.submission.settings;
        pod.cores =
            settings.read_or(keys::DRIVER.cores, Cores::ONE, &mut pod.problems, values::cores);
    }

    fn built_driver(self) -> Pod {
        let (settings, submitted) = (&self.submission.settings, self.as_submitted());
        let builder = PodBuilder::new(self.submission, Role::Driver, &[]);
        let mut pod = builder.pod();
        let before = pod.clone();

        let mut of_heap = Problems::default();
        let heap = settings.read(keys::DRIVER.memory, &mut of_heap, |text| {
            if !self.submission.driver_exists {
                values::pod_heap(text, submitted.version)?;
            }
            values::jvm_heap(text)
        });
        let sized = heap.clone().value_or(driver::DEFAULT_HEAP).map(Memory::round_down);
        self.driver_cores(&mut pod);
        submitted.size(&mut pod, &builder, sized, &Extras::default());
        submitted.doubt_binary_size(keys::DRIVER.overhead, &mut pod.problems);
        builder.finish(&mut pod, self.namespace);
        if self.submission.driver_exists {
            // Whichever Spark built it accepted the settings that size it.
            pod.problems.clone_from(&before.problems);
        }
        if pod.stage == Stage::Actual && !self.rebuilds_driver {
            keep_actual_resources(&mut pod, before);
        }

        pod.problems.append(of_heap);
        let default = Some(self.default_heap());
        builder.with_env(self.budget, |env| self.jvm().read_jvm(&mut pod, env, heap, default));
        pod
    }

    fn client_driver(self, container: &ClientContainer) -> Pod {
        let settings = &self.submission.settings;
        let mut pod = Pod::new(Role::Driver, Stage::NoPod);
        self.driver_cores(&mut pod);
        // Another cluster manager starts a cluster-mode driver itself, and respells its heap.
        let is_remote = settings.text(keys::DEPLOY_MODE) == Some("cluster")
            && Master::of_submission(settings) != Master::Kubernetes;
        let heap = settings.read(keys::DRIVER.memory, &mut pod.problems, |text| {
            if is_remote {
                values::size(text, Bare::Mib, self.version)
            } else {
                values::jvm_heap(text)
            }
        });
        if !is_remote {
            pod.cores.take_if(|_| self.submission.is_daemon);
            pod.cpu.limit = container.cpu.clone().map_or(Limit::Unknown, Limit::Set);
            pod.memory.limit = container.memory.clone().map_or(Limit::Unknown, Limit::Set);
        }
        let default = Some(self.default_heap());
        self.with_driver_env(|env| self.jvm().read_jvm(&mut pod, env, heap, default));
        pod
    }

    fn hosted_driver(self, host: &HostContainer) -> Pod {
        let mut pod = host.container().read_unbuilt(Role::Driver);
        if pod.stage == Stage::Forecast {
            self.namespace.apply_defaults(&mut pod);
        }
        self.with_driver_env(|env| self.jvm().read_stated(&mut pod, env));
        pod
    }
}

/// Gives the forecast the resources of the real pod. Where the two agree the forecast's value stays,
/// since it knows which setting it came from.
fn keep_actual_resources(pod: &mut Pod, actual: Pod) {
    let cpu = actual.cpu.container();
    if pod.cpu.container().request != cpu.request {
        pod.cpu.request = actual.cpu.request;
    }
    if pod.cpu.container().limit != cpu.limit {
        pod.cpu.limit = actual.cpu.limit;
    }
    if pod.memory.container().limit != actual.memory.container().limit {
        pod.memory.limit = actual.memory.limit;
        pod.sizing = None;
    }
    pod.memory.request = actual.memory.request;
}
