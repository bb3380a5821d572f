//! `sparkfit check`

mod candidate;
mod effort;
mod inputs;
mod objects;
mod options;
mod submission;
mod surroundings;

use std::time::Instant;

use self::inputs::Inputs;
pub use self::options::Options;
use self::surroundings::Surroundings;
use super::policies::Drafts;
use crate::report::{Format, Report, Status};

const NO_SPARK: &str = "No Spark in the input: no pod, template or script that starts it, no SparkApplication and no Spark setting.";

pub fn run(options: &Options) -> anyhow::Result<Status> {
    let Inputs { candidates, facts, drafts, mut report, unjudged_named, .. } =
        Inputs::read(options, Drafts::read(&options.policy)?);
    let surroundings = Surroundings::new(facts, &drafts, &candidates, options, &mut report)?;

    let lints = surroundings.lints().into_iter();
    report.lints =
        lints.filter_map(|it| drafts.location(&it.policy).map(|at| (it, at.clone()))).collect();

    let has_subject = candidates.iter().any(|candidate| !candidate.is_unreadable());
    let in_full = options.verbose || candidates.len() == 1;
    let (shows_sizes, shows_advice) = match options.output {
        Format::Text => (in_full, in_full),
        Format::Json => (true, true),
        Format::Sarif => (false, true),
    };
    let mut clock = Instant::now();
    for candidate in candidates {
        let effort = candidate.provenance.effort.clone();
        if effort.excess().is_some() {
            report.errors.extend(candidate.provenance.excess());
            continue;
        }
        match surroundings.judge(candidate, options.spark_version, shows_advice) {
            Ok(mut judged) => {
                // The sizes take most of a result's memory.
                judged.workload.take_if(|_| !shows_sizes);
                report.results.push(judged);
            }
            Err(error) => report.errors.push(error),
        }
        effort.add_time(&mut clock);
    }
    // A CI step that names only files that cannot be judged must not pass.
    if !has_subject {
        report.errors.extend(unjudged_named);
    }
    report.notes.extend(note_on_nothing(&report, &drafts));

    report.print(options.output)?;
    for (error, _) in &report.errors {
        super::complain(error);
    }
    Ok(report.status(options.fail_on))
}

fn note_on_nothing(report: &Report, drafts: &Drafts) -> Option<String> {
    if !report.results.is_empty() || !report.errors.is_empty() {
        return None;
    }
    match drafts.policies().iter().count() {
        0 => report.not_judged.iter().all(|it| !it.sizes_spark).then(|| NO_SPARK.into()),
        1 => Some("The policy is valid. There was no job to judge by it.".into()),
        count => {
            Some(format!("The {count} policies are valid. There was no job to judge by them."))
        }
    }
}
