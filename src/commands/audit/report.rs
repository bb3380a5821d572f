//! Findings by application. A thousand executors with one fault are one finding.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use crate::decision::{Decision, Outcome};
use crate::manifest::Metadata;
use crate::report::json::{self, Finding};
use crate::report::terminal::{self, BOLD, DIM};
use crate::text::{self, counted};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    schema_version: u32,
    /// By namespace and id.
    #[serde(serialize_with = "serialize_applications")]
    applications: BTreeMap<(String, String), Application>,
    notes: Vec<String>,
}

#[derive(Default)]
struct Application {
    name: String,
    pods: u64,
    /// What its submission would meet today.
    of_settings: Vec<Finding>,
    of_pods: BTreeSet<Finding>,
}

impl Report {
    pub fn new(notes: Vec<String>) -> Self {
        Self { schema_version: json::SCHEMA_VERSION, applications: BTreeMap::new(), notes }
    }

    pub fn add(&mut self, pod: &Metadata, decision: &Decision) {
        let key = (pod.namespace.to_string(), pod.application().to_owned());
        let application = self.applications.entry(key).or_default();
        application.pods += 1;
        if application.name.is_empty() {
            application.name = pod.labels.spark_app_name.to_string();
        }
        let findings = decision.rulings.iter().map(Finding::from);
        if decision.workload.whole {
            application.of_settings.extend(findings);
        } else {
            application.of_pods.extend(findings);
        }
    }

    pub fn intervenes(&self) -> bool {
        self.applications
            .values()
            .any(|application| application.gravest().is_some_and(Outcome::intervenes))
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        json::write(out, self)
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        if !self.applications.is_empty() {
            self.write_table(out)?;
            self.write_details(out)?;
            writeln!(out)?;
        }
        let count = |wanted: fn(Outcome) -> bool| {
            self.applications.values().filter(|it| it.gravest().is_some_and(wanted)).count()
        };
        writeln!(
            out,
            "{} in {}: {} would be refused, {} repaired.",
            counted(
                self.applications.values().map(|application| application.pods).sum(),
                "Spark pod"
            ),
            counted(self.applications.len() as u64, "application"),
            count(|outcome| outcome == Outcome::Refused),
            count(|outcome| outcome != Outcome::Refused && outcome.intervenes()),
        )?;
        self.notes
            .iter()
            .try_for_each(|note| writeln!(out, "{DIM}{}{DIM:#}", text::printable(note)))
    }

    fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let header = ["NAMESPACE", "APPLICATION", "NAME"];
        let rows = || {
            self.applications.iter().map(|((namespace, id), it)| {
                ([namespace, id, &it.name].map(|cell| text::name(cell)), it)
            })
        };
        let widths = [0, 1, 2].map(|column| {
            rows().map(|(cells, _)| cells[column].len()).fold(header[column].len(), usize::max)
        });
        let padded = |cells: [&str; 3]| {
            [0, 1, 2].map(|column| format!("{:1$}", cells[column], widths[column])).join("  ")
        };

        writeln!(out, "{BOLD}{}   PODS  VERDICT   FINDINGS{BOLD:#}", padded(header))?;
        for (cells, application) in rows() {
            let mut checks: Vec<&str> =
                application.findings().iter().map(|finding| finding.check).collect();
            checks.dedup();
            let style = terminal::style(application.gravest());
            let (names, verdict) = (
                padded(cells.each_ref().map(|cell| &**cell)),
                Outcome::verdict(application.gravest()),
            );
            let line = format!(
                "{names}  {:5}  {style}{verdict:8}{style:#}  {}",
                application.pods,
                checks.join(", ")
            );
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }

    /// Advice alone is only named in the table, since most applications get some.
    fn write_details(&self, out: &mut dyn Write) -> io::Result<()> {
        for ((namespace, id), application) in
            self.applications.iter().filter(|(_, it)| it.gravest().is_some())
        {
            writeln!(out, "\n{BOLD}{}/{}{BOLD:#}", text::name(namespace), text::name(id))?;
            for finding in application.findings() {
                terminal::write_finding(out, finding)?;
            }
        }
        Ok(())
    }
}

impl Application {
    /// The gravest first. Where settings explain what a pod shows, their finding stands for both.
    fn findings(&self) -> Vec<&Finding> {
        let explained = |of_pod: &Finding| {
            self.of_settings.iter().any(|it| {
                (it.check, it.role) == (of_pod.check, of_pod.role) && it.outcome <= of_pod.outcome
            })
        };
        let mut findings: Vec<&Finding> =
            self.of_pods.iter().filter(|it| !explained(it)).chain(&self.of_settings).collect();
        findings.sort();
        findings
    }

    fn gravest(&self) -> Option<Outcome> {
        Outcome::gravest(
            self.of_settings.iter().chain(&self.of_pods).map(|finding| finding.outcome),
        )
    }
}

fn serialize_applications<S: Serializer>(
    applications: &BTreeMap<(String, String), Application>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(applications.iter().map(|((namespace, id), application)| {
        serde_json::json!({
            "namespace": namespace,
            "application": id,
            "name": application.name,
            "pods": application.pods,
            "verdict": Outcome::verdict(application.gravest()),
            "findings": application.findings(),
        })
    }))
}
