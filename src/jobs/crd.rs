//! The records' CustomResourceDefinition.

use serde_json::Value;

use super::Record;
use crate::manifest::crd::{Column, OwnKind};

pub const RECORD: OwnKind =
    OwnKind { name: "SparkJobRecord", plural: "sparkjobrecords", short: "sjr", namespaced: true };

pub fn definition() -> Value {
    RECORD.definition::<Record>(&[
        Column::new("Last run", "date", ".runs[0].started"),
        Column::new("End", "string", ".runs[0].end"),
        Column::new("Verdict", "string", ".runs[0].verdict"),
        Column::new("Would", "string", ".runs[0].would"),
        Column::new("Check", "string", ".runs[0].checks[0]"),
        Column::new("Executors", "integer", ".runs[0].reserved.executors"),
        Column::new("CPU", "string", ".runs[0].reserved.cpu"),
        Column::new("Memory", "string", ".runs[0].reserved.memory"),
        Column::new("OOM kills", "integer", ".runs[0].oomKills"),
        Column::new("User", "string", ".runs[0].user").wide(),
        Column::new("Last fix", "string", ".findings[0].fix").wide(),
    ])
}
