//! What the files and folders hold. One that cannot be read is noted, and the others are still used.

use std::io;
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish};
use serde_json::Value;

use super::candidate::{Candidate, Provenance};
use super::objects::{self, Manifest, Others};
use super::surroundings::Facts;
use super::{Options, submission};
use crate::commands::file;
use crate::commands::policies::{self, Drafts};
use crate::entrances::files::{self, Content, Found, Piece, Unjudged};
use crate::entrances::{Object, Subject};
use crate::report::{Format, Location, NotJudged, Report};
use crate::spark::Settings;
use crate::text;
use crate::workload::Unreadable;

/// A run that is over sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(300);

pub struct Inputs<'a> {
    options: &'a Options,
    pub candidates: Vec<Candidate>,
    pub facts: Facts,
    pub drafts: Drafts,
    pub report: Report,
    /// Errors, if nothing at all is judged.
    pub unjudged_named: Vec<(String, Location)>,
    /// The settings files before a command, with their sources.
    defaults: Vec<(String, Settings)>,
    /// Each with its place among the candidates.
    gates: Vec<(usize, Provenance, Manifest)>,
    others: Others,
}

impl<'a> Inputs<'a> {
    pub fn read(options: &'a Options, drafts: Drafts) -> Self {
        let mut inputs = Self {
            options,
            candidates: Vec::new(),
            facts: Facts::default(),
            drafts,
            report: Report { verbose: options.verbose, ..Report::default() },
            unjudged_named: Vec::new(),
            defaults: Vec::new(),
            gates: Vec::new(),
            others: Others::default(),
        };
        for path in &options.paths {
            if path == Path::new("-") {
                inputs.add_file(None, file::read_from(io::stdin()), Found::Named);
            } else if path.is_dir() {
                inputs.add_folder(path);
            } else {
                inputs.add_file(Some(path), file::read(path), Found::Named);
            }
        }
        inputs.add_gates();
        if !options.command.is_empty() {
            let defaults = std::mem::take(&mut inputs.defaults);
            match submission::from_command(defaults, options, &mut inputs.report.errors) {
                Ok(candidate) => inputs.candidates.push(candidate),
                Err(error) => inputs.report.errors.push(super::unplaced(&error)),
            }
        }
        inputs
    }

    fn add_folder(&mut self, folder: &Path) {
        let progress = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr())
            .with_style(indicatif::ProgressStyle::default_spinner())
            .with_finish(ProgressFinish::AndClear);
        for (count, path) in (1..).zip(file::walk(folder)) {
            if progress.elapsed() > PATIENCE {
                progress.set_message(format!("Reading file {count}"));
                progress.tick();
            }
            match path {
                Ok(path) => {
                    if let Some(text) = file::read_if_text(&path).transpose() {
                        self.add_file(Some(&path), text, Found::Nearby);
                    }
                }
                Err(error) => self.report.errors.push(super::unplaced(&error.into())),
            }
        }
    }

    /// Standard input has no path.
    fn add_file(&mut self, path: Option<&Path>, text: io::Result<String>, found: Found) {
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
        let marks = |it: &Self| (it.candidates.len() + it.gates.len(), it.report.errors.len());
        let (before, unjudged_before) = (marks(self), self.report.not_judged.len());
        let mut is_used = false;
        for piece in files::read(&name, &text, found) {
            is_used |= self.add_piece(piece, &whole, path, found);
        }
        is_used |= marks(self) != before;

        // A file is named for a mere mention of Spark only once, and only if nothing else is said.
        let (sizing, mut mentions): (Vec<_>, Vec<_>) =
            self.report.not_judged.drain(unjudged_before..).partition(|it| it.sizes_spark);
        if found == Found::Named {
            self.unjudged_named
                .extend(sizing.iter().map(|it| (it.to_string(), it.location.clone())));
        }
        if !is_used && sizing.is_empty() && text::mentions_spark(&text) {
            let reason = mentions.pop().map_or_else(|| Unjudged::NO_SIZES.into(), |it| it.reason);
            self.not_judged(&whole, false, &reason);
        }
        self.report.not_judged.extend(sizing);
    }

    /// Returns whether it is something that other inputs are judged by.
    fn add_piece(
        &mut self,
        piece: Piece,
        whole: &Provenance,
        path: Option<&Path>,
        found: Found,
    ) -> bool {
        let Piece { spot, holder, namespace, rendering, content } = piece;
        let line = spot.line();
        let mut from = Provenance {
            source: whole.source.clone(),
            object: holder,
            location: Location { line: Some(line), ..whole.location.clone() },
            spot: matches!(self.options.output, Format::Sarif).then_some(spot),
            rendering,
            namespace,
        };
        let folder = path.and_then(Path::parent).unwrap_or(Path::new(""));
        let is_defaults =
            found == Found::Named && from.object.is_none() && !self.options.command.is_empty();
        match content {
            Content::Object { manifest, sizes_spark } => {
                return self.add_object(manifest, sizes_spark, from);
            }
            Content::Settings(settings) if is_defaults && !settings.has_unseen_defaults => {
                self.defaults.push((from.source, settings));
                return true;
            }
            Content::Settings(settings) => {
                self.candidates.push(submission::from_file(from, folder, settings, self.options));
            }
            Content::Command(start) => {
                from.name(Some(format!("{} at line {line}", start.program.name())));
                match submission::from_script(from.clone(), folder, &start, self.options) {
                    Ok(candidate) => self.candidates.push(candidate),
                    Err(cause) => self.report.errors.push(from.error(cause)),
                }
            }
            Content::UnreadScript(unread) => {
                from.name(Some(format!("line {line}")));
                let subject = Subject::Unreadable(Unreadable::new("the script", unread.reason()));
                self.candidates.push(Candidate::new(from, "", None, subject));
            }
            Content::Unjudged(it) => self.not_judged(&from, it.sizes_spark, it.advice),
            Content::Fault(cause) => self.report.errors.push(from.fault(&cause)),
        }
        false
    }

    fn add_object(&mut self, value: Value, sizes_spark: bool, mut from: Provenance) -> bool {
        from.name(objects::title(&value));
        let read = if policies::is_policy(&value) {
            let added = self.drafts.add(&value, from.location.clone());
            added.map(|()| None).map_err(|cause| format!("{cause:#}"))
        } else {
            Manifest::read(value).map(Some)
        };
        let manifest = match read {
            Ok(Some(manifest)) => manifest,
            Ok(None) => return true,
            Err(_) if from.rendering.is_template => {
                self.not_judged(&from, sizes_spark, Unjudged::UNRENDERED);
                return false;
            }
            Err(cause) => {
                self.report.errors.push(from.fault(&cause));
                return false;
            }
        };
        match manifest.object {
            Object::Namespace { name, fact } => {
                self.facts.add(&name, fact);
                return true;
            }
            Object::Unknown(why) => {
                self.not_judged(&from, sizes_spark, &format!("{why}. {}", Unjudged::AS_COMMAND));
            }
            _ if manifest.needs_others() => {
                self.gates.push((self.candidates.len(), from, manifest));
            }
            _ => {
                let candidates = manifest.candidates(&from, &self.others);
                if candidates.is_empty() && sizes_spark {
                    self.not_judged(&from, true, Unjudged::UNKNOWN_FORM);
                }
                self.candidates.extend(candidates);
                self.others.offer(manifest);
            }
        }
        false
    }

    /// Each takes the place among the candidates that it had among the inputs.
    fn add_gates(&mut self) {
        let mut earlier = std::mem::take(&mut self.candidates).into_iter();
        let mut taken = 0;
        for (place, from, manifest) in std::mem::take(&mut self.gates) {
            self.candidates.extend(earlier.by_ref().take(place - taken));
            self.candidates.extend(manifest.candidates(&from, &self.others));
            taken = place;
        }
        self.candidates.extend(earlier);
    }

    fn not_judged(&mut self, from: &Provenance, sizes_spark: bool, reason: &str) {
        self.report.not_judged.push(NotJudged {
            source: from.source.clone(),
            object: from.object.clone(),
            sizes_spark,
            reason: reason.into(),
            location: from.location.clone(),
        });
    }
}
