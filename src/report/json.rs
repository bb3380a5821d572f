//! The JSON that scripts depend on. Fields may be added, and never renamed or removed.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Entry, Report, Scope, Title};
use crate::amount::Amount;
use crate::text;
use crate::workload::{Pod, Sourced, Workload};

pub(super) const SCHEMA_VERSION: u32 = 1;

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let entries: Vec<Value> = report.entries.iter().map(entry).collect();
    let document = match report.scope {
        Scope::Inputs => {
            let errors: Vec<_> = report.errors.iter().map(|error| text::printable(error)).collect();
            json!({"schemaVersion": SCHEMA_VERSION, "results": entries, "errors": errors, "notes": report.notes})
        }
        Scope::Cluster => {
            json!({"schemaVersion": SCHEMA_VERSION, "applications": entries, "notes": report.notes})
        }
    };
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}

fn entry(entry: &Entry) -> Value {
    let workload = entry.workload.as_ref();
    match &entry.title {
        Title::Input { source, object } => json!({
            "source": source,
            "object": object,
            "sparkVersion": entry.version.map(|version| version.to_string()),
            "verdict": entry.verdict(),
            "notes": entry.notes,
            "pods": workload.iter().flat_map(|workload| &workload.pods).map(pod).collect::<Vec<_>>(),
            "totals": workload.map(totals),
            "findings": entry.findings,
        }),
        Title::Application { namespace, id, name, pods } => json!({
            "namespace": namespace,
            "application": id,
            "name": name,
            "pods": pods,
            "verdict": entry.verdict(),
            "findings": entry.findings,
        }),
    }
}

fn pod(pod: &Pod) -> Value {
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
fn totals(workload: &Workload) -> Value {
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
