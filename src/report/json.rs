//! The JSON that scripts depend on. Fields may be added, and never renamed or removed.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use crate::amount::Amount;
use crate::decision::{Outcome, Ruling};
use crate::workload::{Pod, Role, Sourced, Workload};

pub const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub outcome: Outcome,
    pub check: &'static str,
    pub role: Option<Role>,
    pub policy: Option<String>,
    pub message: String,
    pub note: Option<String>,
    pub fixes: Vec<String>,
}

impl From<&Ruling> for Finding {
    fn from(ruling: &Ruling) -> Self {
        Self {
            outcome: ruling.outcome,
            check: ruling.finding.check.id,
            role: ruling.finding.role,
            policy: ruling.policy.clone(),
            message: ruling.finding.message.clone(),
            note: ruling.note.clone(),
            fixes: ruling.finding.remedies().collect(),
        }
    }
}

pub fn pod(pod: &Pod) -> Value {
    json!({
        "role": pod.role,
        "cores": pod.cores.as_ref().map(|cores| cores.value.0),
        "cpuRequestMillicores": units(pod.cpu.request.as_ref()),
        "cpuLimitMillicores": units(pod.cpu.binding_limit()),
        "heapBytes": units(pod.heap.as_ref()),
        "offHeapBytes": units(pod.off_heap.as_ref()),
        "pysparkBytes": units(pod.pyspark.as_ref()),
        "memoryRequestBytes": units(pod.memory.request.as_ref()),
        "memoryLimitBytes": units(pod.memory.binding_limit()),
    })
}

/// Null for a lone pod.
pub fn totals(workload: &Workload) -> Value {
    let totals = workload.whole.then(|| workload.totals());
    totals.map_or(Value::Null, |totals| {
        json!({
            "executors": totals.executors,
            "executorCores": totals.executor_cores.map(|cores| cores.0),
            "executorHeapBytes": totals.executor_heap.map(Amount::units),
            "reservedMillicores": totals.reserved_cpu.map(Amount::units),
            "reservedBytes": totals.reserved_memory.map(Amount::units),
        })
    })
}

fn units(amount: Option<&Sourced<impl Amount>>) -> Option<u64> {
    amount.map(|amount| amount.value.units())
}

pub fn write(out: &mut dyn Write, report: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, report)?;
    writeln!(out)
}
