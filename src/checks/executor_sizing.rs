//! Executors usually do best with 2 to 4 cores and a heap of at least 4 GiB. Smaller ones spend more on
//! overhead, and larger ones on garbage collection. It is not given where it would break a limit, a bound
//! or a node, nor for a defaults file that sizes no executor. Nor is it given to a job that has run out of
//! memory, or that has one core beside more overhead than Spark gives by default, which is a cure for that.
//!
//! - Example: Spark's defaults, 1 core and `1g`.
//! - Fix: `spark.executor.cores=2` and `spark.executor.memory=4g`, if your own measurements agree.

use super::{Check, Context, Finding, Method, Severity};
use crate::amount::{Amount, Cores, Memory};
use crate::workload::{Demand, Measure, Pod, Role};

pub static CHECK: Check =
    Check { id: "executor-sizing", default: Severity::Advise, method: Method::EachPod(run) };

const FEWEST_CORES: Cores = Cores(2);
const MOST_CORES: Cores = Cores(4);
const LEAST_HEAP: Memory = Memory::mib(4096);

fn run(pod: &Pod, context: Context) -> Option<Finding> {
    let has_one_core = pod.cores.as_ref().is_some_and(|cores| cores.value < FEWEST_CORES);
    if context.has_died(pod) || (has_one_core && pod.has_large_overhead()) {
        return None;
    }
    let cores =
        pod.cores.as_ref().filter(|cores| !(FEWEST_CORES..=MOST_CORES).contains(&cores.value));
    let heap = pod.heap.as_ref().filter(|heap| heap.value < LEAST_HEAP);
    let has = match (pod.role, cores, heap) {
        (Role::Driver | Role::Worker, ..) | (_, None, None) => return None,
        (_, Some(cores), None) => cores.to_string(),
        (_, None, Some(heap)) => format!("a heap of {heap}"),
        (_, Some(cores), Some(heap)) => format!("{cores} and a heap of {heap}"),
    };
    let message = format!(
        "executors would have {has}; 2 to 4 cores and a heap of 4 GiB or more usually work best."
    );

    let demands = [
        Demand::AtLeast(pod.role, Measure::Cores, FEWEST_CORES.cpu().units()),
        Demand::AtMost(pod.role, Measure::Cores, MOST_CORES.cpu().units()),
    ];
    let for_heap = heap.map(|_| Demand::AtLeast(pod.role, Measure::Heap, LEAST_HEAP.units()));
    let demands = cores.map(|_| demands).into_iter().flatten().chain(for_heap);
    let origins = cores.map(|cores| &cores.origin).into_iter().chain(heap.map(|heap| &heap.origin));
    let finding = CHECK.finding(pod.role, message).citing(origins).demanding(demands);
    Some(Finding { is_optional: true, ..finding })
}
