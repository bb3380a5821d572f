//! The JSON that scripts depend on. Fields may be added, and never renamed or removed.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Judged, NotJudged, Report};
use crate::amount::Amount;
use crate::decision::Remedy;
use crate::text;
use crate::workload::{Pod, Sourced, Workload};

pub(super) const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    errors: Vec<Cow<'a, str>>,
    not_judged: &'a [NotJudged],
    notes: Vec<String>,
    #[serde(serialize_with = "one_by_one")]
    results: &'a [Judged],
    schema_version: u32,
}

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let unjudged = report.not_judged.iter().filter(|it| it.sizes_spark).map(ToString::to_string);
    let lints = report.lints.iter().map(|(lint, _)| lint.to_string());
    let document = Document {
        errors: report.errors.iter().map(|(error, _)| text::printable(error)).collect(),
        not_judged: &report.not_judged,
        notes: unjudged.chain(lints).chain(report.notes.iter().cloned()).collect(),
        results: &report.results,
        schema_version: SCHEMA_VERSION,
    };
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}

/// As one `Value`, thousands of results would take many times as much memory.
fn one_by_one<S: Serializer>(results: &[Judged], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(results.iter().map(result))
}

fn result(judged: &Judged) -> Value {
    let workload = judged.workload.as_deref();
    json!({
        "source": judged.source,
        "object": judged.object,
        "sparkVersion": judged.version.map(|version| version.to_string()),
        "verdict": judged.verdict(),
        "notes": judged.notes,
        "pods": workload.iter().flat_map(|workload| &workload.pods).map(pod).collect::<Vec<_>>(),
        "totals": workload.map(totals),
        "findings": judged.findings,
        "fix": judged.remedy.as_ref().and_then(Remedy::fix),
        "or": judged.remedy.as_ref().and_then(Remedy::or),
        "fixNote": judged.remedy.as_ref().and_then(Remedy::note),
        "noSafeFix": judged.remedy.as_ref().and_then(Remedy::conflict),
        "help": judged.help,
    })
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
