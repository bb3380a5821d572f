//! What `check` prints.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::decision::Decision;
use crate::report::Status;
use crate::report::json::{self, Finding};
use crate::report::terminal::{self, BOLD, DIM};

const NO_SPARK: &str = "No Spark in the input: no driver or executor pod (labelled spark-role), SparkApplication or Spark setting.";

pub struct Report {
    pub results: Vec<Judged>,
    pub errors: Vec<String>,
}

pub struct Judged {
    pub source: String,
    pub name: Option<String>,
    pub notes: Vec<String>,
    pub decision: Decision,
}

impl Report {
    pub fn status(&self) -> Status {
        if !self.errors.is_empty() {
            Status::Unreadable
        } else if self.results.iter().any(|judged| judged.decision.intervenes()) {
            Status::Findings
        } else {
            Status::Clean
        }
    }

    fn note(&self) -> Option<&str> {
        (self.results.is_empty() && self.errors.is_empty()).then_some(NO_SPARK)
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for (index, judged) in self.results.iter().enumerate() {
            if index > 0 {
                writeln!(out, "\n")?;
            }
            judged.write_text(out)?;
        }
        self.note().map_or(Ok(()), |note| writeln!(out, "{note}"))
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let results: Vec<Value> = self.results.iter().map(Judged::to_json).collect();
        let errors: Vec<_> =
            self.errors.iter().map(|error| crate::text::printable(error)).collect();
        let report = json!({"schemaVersion": json::SCHEMA_VERSION, "results": results, "errors": errors, "notes": self.note().as_slice()});
        json::write(out, &report)
    }
}

impl Judged {
    /// The gravest first.
    fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<Finding> = self.decision.rulings.iter().map(Finding::from).collect();
        findings.sort_by_key(|finding| finding.outcome);
        findings
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let name = self.name.as_ref().map(|name| format!(", {name}")).unwrap_or_default();
        let version = self
            .decision
            .version
            .map(|version| format!(", on Spark {version}"))
            .unwrap_or_default();
        let style = terminal::style(self.decision.gravest());
        writeln!(
            out,
            "{BOLD}{}{BOLD:#}{name}{version}: {style}{}{style:#}",
            self.source,
            self.decision.verdict()
        )?;
        for note in &self.notes {
            writeln!(out, "{DIM}{note}{DIM:#}")?;
        }
        terminal::write_workload(out, &self.decision.workload)?;
        for finding in self.findings() {
            writeln!(out)?;
            terminal::write_finding(out, &finding)?;
        }
        Ok(())
    }

    fn to_json(&self) -> Value {
        let workload = &self.decision.workload;
        json!({
            "source": self.source,
            "object": self.name,
            "sparkVersion": self.decision.version.map(|version| version.to_string()),
            "verdict": self.decision.verdict(),
            "notes": self.notes,
            "pods": workload.pods.iter().map(json::pod).collect::<Vec<_>>(),
            "totals": json::totals(workload),
            "findings": self.findings(),
        })
    }
}
