//! What the files and folders hold. One that cannot be read is noted, and the others are still used.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use serde_json::Value;

use super::candidate::{Candidate, Provenance};
use super::objects::{self, Others, StatedObject};
use super::options::Options;
use super::submission;
use super::surroundings::FileFacts;
use crate::commands::policies::{self, Drafts};
use crate::commands::{file, progress};
use crate::entrances::files::{self, Content, Reached, Unjudged};
use crate::entrances::{Object, Subject};
use crate::report::{Format, Location, NotJudged, Report};
use crate::spark::Settings;
use crate::text;
use crate::workload::Unreadable;

/// Why a piece of a file was put to no use.
enum Unused {
    Unjudged(Unjudged),
    Fault((String, Location)),
}

pub struct Inputs<'a> {
    options: &'a Options,
    pub candidates: Vec<Candidate>,
    pub facts: FileFacts,
    pub drafts: Drafts,
    pub report: Report,
    /// The named files that size Spark and got no verdict. They are errors if no other file got one.
    pub unjudged_named: Vec<(String, Location)>,
    /// The settings files before a command, with their sources.
    defaults: Vec<(String, Settings)>,
    /// Drivers' ConfigMaps wait until all files are read. Each has its index among the candidates.
    gates: Vec<(usize, Provenance, StatedObject)>,
    /// By namespace.
    others: HashMap<String, Others>,
}

impl<'a> Inputs<'a> {
    pub fn read(options: &'a Options, drafts: Drafts) -> Self {
        let mut inputs = Self {
            options,
            candidates: Vec::new(),
            facts: FileFacts::default(),
            drafts,
            report: Report { verbose: options.verbose, ..Report::default() },
            unjudged_named: Vec::new(),
            defaults: Vec::new(),
            gates: Vec::new(),
            others: HashMap::new(),
        };
        for path in &options.paths {
            if path == Path::new("-") {
                inputs.add_file(None, file::read_from(io::stdin()), Reached::Named);
            } else if path.is_dir() {
                inputs.add_folder(path);
            } else {
                inputs.add_file(Some(path), file::read(path), Reached::Named);
            }
        }
        progress::clear();
        let mut clock = Instant::now();
        for (index, from, gate) in std::mem::take(&mut inputs.gates).into_iter().rev() {
            if from.effort.excess().is_some() {
                inputs.report.errors.extend(from.excess());
                continue;
            }
            let others = inputs.others.entry(gate.namespace.clone()).or_default();
            inputs.candidates.splice(index..index, gate.candidates(&from, others));
            from.effort.add_time(&mut clock);
        }
        if !options.command.is_empty() {
            let defaults = std::mem::take(&mut inputs.defaults);
            match submission::from_command(defaults, options, &mut inputs.report) {
                Ok(candidate) => inputs.candidates.push(candidate),
                Err(error) => inputs.report.add_error(&error),
            }
        }
        inputs
    }

    fn add_folder(&mut self, folder: &Path) {
        for (count, path) in (1..).zip(file::walk(folder)) {
            progress::show(format_args!("Reading file {count}"));
            match path {
                Ok(path) => {
                    if let Some(text) = file::read_if_text(&path).transpose() {
                        self.add_file(Some(&path), text, Reached::Nearby);
                    }
                }
                Err(error) => self.report.add_error(&error),
            }
        }
    }

    /// Standard input has no path.
    fn add_file(&mut self, path: Option<&Path>, text: io::Result<String>, reached: Reached) {
        let whole = Provenance {
            source: path.map_or_else(|| "standard input".into(), file::shown),
            location: Location {
                file: path.map(|path| text::without_credentials(&path.to_string_lossy()).into()),
                line: None,
            },
            ..Provenance::default()
        };
        let text = match text {
            Ok(text) => text,
            Err(error) => return self.report.errors.push(whole.error(error)),
        };
        let name = path.and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let folder = path.and_then(Path::parent).unwrap_or(Path::new(""));
        let (mut is_accounted_for, mut mention) = (false, None);
        // In a folder, a broken file is an error only if it may hide something.
        let must_be_read =
            LazyCell::new(|| reached == Reached::Named || files::may_size_anything(&text));
        let mut clock = Instant::now();
        files::read(&name, &text, reached, &mut |piece| {
            let mut from = Provenance {
                source: whole.source.clone(),
                object: piece.within.holder,
                location: Location { line: Some(piece.spot.line()), ..whole.location.clone() },
                spot: matches!(self.options.output, Format::Sarif).then_some(piece.spot),
                rendering: piece.within.rendering,
                namespace: piece.within.namespace,
                effort: whole.effort.clone(),
            };
            match self.add_content(piece.content, &mut from, folder, reached) {
                Ok(()) => is_accounted_for = true,
                Err(Unused::Fault(error)) if *must_be_read => {
                    is_accounted_for = true;
                    whole.effort.add_messages(1);
                    self.report.errors.push(error);
                }
                Err(Unused::Fault(_)) => mention = Some(Unjudged::new(false, Unjudged::BROKEN)),
                Err(Unused::Unjudged(it)) if it.sizes_spark => {
                    is_accounted_for = true;
                    whole.effort.add_messages(1);
                    self.not_judged(from, it, reached);
                }
                Err(Unused::Unjudged(it)) if it.advice == Unjudged::NO_SIZES => {}
                Err(Unused::Unjudged(it)) => mention = Some(it),
            }
            whole.effort.add_time(&mut clock);
            whole.effort.excess().map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
        });
        if let Some(error) = whole.excess() {
            return self.report.errors.push(error);
        }
        // A file that only mentions Spark is listed once, however many of its parts do.
        if !is_accounted_for && text::mentions_spark(&text) {
            self.not_judged(
                whole,
                mention.unwrap_or_else(|| Unjudged::new(false, Unjudged::NO_SIZES)),
                reached,
            );
        }
    }

    fn add_content(
        &mut self,
        content: Content,
        from: &mut Provenance,
        folder: &Path,
        reached: Reached,
    ) -> Result<(), Unused> {
        let line = from.location.line.unwrap_or(1);
        let is_defaults =
            reached == Reached::Named && from.object.is_none() && !self.options.command.is_empty();
        let unjudged =
            |sizes_spark, advice: &str| Err(Unused::Unjudged(Unjudged::new(sizes_spark, advice)));
        match content {
            Content::Object { manifest, sizes_spark } => {
                from.name(objects::title(&manifest));
                return match self.add_object(manifest, sizes_spark, from) {
                    Ok(None) => Ok(()),
                    Ok(Some(advice)) => unjudged(sizes_spark, &advice),
                    Err(_) if from.rendering.is_template => {
                        unjudged(sizes_spark, Unjudged::UNRENDERED)
                    }
                    Err(cause) => Err(Unused::Fault(from.fault(&cause))),
                };
            }
            Content::Settings(settings) if is_defaults && !settings.has_unseen_defaults => {
                self.defaults.push((from.source.clone(), settings));
            }
            Content::Settings(settings) if !files::describe_a_job(&settings) => {
                return unjudged(false, Unjudged::NO_SIZES);
            }
            Content::Settings(settings) => {
                self.candidates.push(submission::from_file(
                    from.clone(),
                    folder,
                    settings,
                    self.options,
                ));
            }
            Content::Command(start) => {
                from.name(Some(format!("{} at line {line}", start.program.name())));
                let candidate = submission::from_script(from.clone(), folder, &start, self.options);
                self.candidates.push(candidate.map_err(|cause| Unused::Fault(from.error(cause)))?);
            }
            Content::UnreadScript(unread) => {
                from.name(Some(format!("line {line}")));
                let subject = Subject::Unreadable(Unreadable::new("the script", unread.reason()));
                self.candidates.push(Candidate::new(from.clone(), "", None, subject));
            }
            Content::Unjudged(it) => return Err(Unused::Unjudged(it)),
            Content::Fault(cause) => return Err(Unused::Fault(from.fault(&cause))),
        }
        Ok(())
    }

    /// Returns advice if the object is of no use. An error names the field at fault.
    fn add_object(
        &mut self,
        value: Value,
        sizes_spark: bool,
        from: &Provenance,
    ) -> Result<Option<String>, String> {
        if policies::is_policy(&value) {
            self.drafts.add(&value, from.location.clone()).map_err(|cause| format!("{cause:#}"))?;
            return Ok(None);
        }
        let stated = StatedObject::read(value)?;
        match stated.object {
            Object::Namespace { name, fact } => self.facts.add(&name, fact)?,
            Object::Unknown(why) => return Ok(Some(format!("{why}. {}", Unjudged::AS_COMMAND))),
            _ if stated.needs_others() => {
                self.gates.push((self.candidates.len(), from.clone(), stated));
            }
            _ => {
                let others = self.others.entry(stated.namespace.clone()).or_default();
                let candidates = stated.candidates(from, others);
                others.offer(stated.object);
                if candidates.is_empty() {
                    return Ok(Some(
                        if sizes_spark { Unjudged::UNKNOWN_FORM } else { Unjudged::NO_SIZES }
                            .into(),
                    ));
                }
                self.candidates.extend(candidates);
            }
        }
        Ok(None)
    }

    fn not_judged(&mut self, from: Provenance, unjudged: Unjudged, reached: Reached) {
        let Provenance { source, object, location, .. } = from;
        let Unjudged { sizes_spark, advice: reason } = unjudged;
        let it = NotJudged { source, object, sizes_spark, reason, location };
        if sizes_spark && reached == Reached::Named {
            self.unjudged_named.push((it.to_string(), it.location.clone()));
        }
        self.report.not_judged.push(it);
    }
}
