//! SARIF 2.1.0, which code scanning services and editors read.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Judged, Location, Report, ShownFinding};
use crate::checks::{self, Check, Severity};
use crate::decision::Outcome;
use crate::text;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Rules for what is not a check's finding.
const NOT_JUDGED: &str = "not-judged";
const POLICY_LINT: &str = "policy-lint";

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
struct Run<'a> {
    tool: Value,
    invocations: [Value; 1],
    #[serde(serialize_with = "results")]
    results: &'a Report,
}

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let others = [
        (NOT_JUDGED, "It sizes a Spark job, and could not be judged", "note"),
        (POLICY_LINT, "A part of a policy has no effect", "warning"),
    ];
    let others = others.into_iter().map(|(id, description, level)| rule(id, description, level));
    let rules: Vec<Value> = checks::ALL.iter().copied().map(rule_of).chain(others).collect();
    let driver = json!({"name": "sparkfit", "version": env!("CARGO_PKG_VERSION"), "rules": rules});

    let errors = report.errors.iter().map(|(error, at)| remark("error", error, at));
    let notes = report.notes.iter().map(|note| remark("note", note, &Location::default()));
    let invocation = json!({
        "executionSuccessful": report.errors.is_empty(),
        "toolExecutionNotifications": errors.chain(notes).collect::<Vec<_>>(),
    });
    let run = Run { tool: json!({"driver": driver}), invocations: [invocation], results: report };
    serde_json::to_writer_pretty(
        &mut *out,
        &Log { schema: SCHEMA, version: "2.1.0", runs: [run] },
    )?;
    writeln!(out)
}

fn rule_of(check: &Check) -> Value {
    let level = match check.default {
        Severity::Enforce => "error",
        Severity::Warn => "warning",
        Severity::Advise => "note",
    };
    rule(check.id, &format!("Spark: {}", check.id.replace('-', " ")), level)
}

fn rule(id: &str, description: &str, level: &str) -> Value {
    json!({"id": id, "shortDescription": {"text": description}, "defaultConfiguration": {"level": level}})
}

fn results<S: Serializer>(report: &Report, serializer: S) -> Result<S::Ok, S::Error> {
    let findings = report
        .results
        .iter()
        .flat_map(|judged| judged.findings.iter().map(|it| finding(judged, it)));
    let lints = report.lints.iter();
    let lints = lints.map(|(lint, at)| result(POLICY_LINT, "warning", &lint.to_string(), at));
    let unjudged = report.not_judged.iter().filter(|it| it.sizes_spark);
    let unjudged = unjudged.map(|it| result(NOT_JUDGED, "note", &it.to_string(), &it.location));
    serializer.collect_seq(findings.chain(lints).chain(unjudged))
}

fn finding(judged: &Judged, finding: &ShownFinding) -> Value {
    let level = match finding.outcome {
        outcome if outcome.intervenes() => "error",
        Outcome::Warned => "warning",
        _ => "note",
    };
    let message = judged.object.as_ref().map_or_else(String::new, |object| format!("{object}: "));
    let fix = match &judged.remedy {
        Some(remedy) if finding.outcome.intervenes() => Some(remedy.lines().join(" ")),
        _ => text::fix_line(&finding.fixes),
    };
    let sentences = [Some(message + &finding.message), finding.note.clone(), fix];
    let message = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let mut result = result(finding.check, level, &message, &finding.location);
    result["properties"] = json!({"outcome": finding.outcome, "policy": finding.policy});
    result
}

fn result(rule: &str, level: &str, message: &str, at: &Location) -> Value {
    let mut result = remark(level, message, at);
    result["ruleId"] = rule.into();
    result
}

fn remark(level: &str, message: &str, at: &Location) -> Value {
    let location = at.file.as_deref().map(|file| {
        let region = json!({"startLine": at.line.unwrap_or(1)});
        json!({"physicalLocation": {"artifactLocation": {"uri": uri(file)}, "region": region}})
    });
    // Viewers make a link of `[text](target)`, and a user's name must stay text.
    let message = text::printable(message).replace("](", "] (");
    json!({"level": level, "message": {"text": message}, "locations": location.as_slice()})
}

/// A relative path stays relative, which is how services find it in the repository.
fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'.' | b'-' | b'_' | b'~' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
            char::from(byte).into()
        }
        _ => format!("%{byte:02X}"),
    };
    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    scheme.to_owned() + &path.trim_start_matches("./").bytes().map(encode).collect::<String>()
}
