//! What the files hold. One that cannot be read is noted, and the others are still used.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use serde_json::Value;

use super::surroundings::Surroundings;
use super::{Candidate, Options, submission};
use crate::commands::file;
use crate::decision::Subject;
use crate::entrances::gate::{self, Related};
use crate::entrances::{Object, Review, review};
use crate::manifest::{ConfigMapManifest, properties, yaml};
use crate::spark::Settings;
use crate::text;

#[derive(Default)]
pub struct Inputs {
    objects: Vec<Found>,
    settings: Vec<(String, Settings)>,
    pub surroundings: Surroundings,
    /// Each names the file, and the line where there is one.
    pub errors: Vec<String>,
}

struct Found {
    source: String,
    kind: String,
    namespace: String,
    object: Object,
}

impl Inputs {
    pub fn read(paths: &[PathBuf]) -> Self {
        let mut inputs = Self::default();
        for path in paths {
            let (source, text) = match path.to_str() {
                Some("-") => ("standard input".into(), file::read_from(io::stdin())),
                _ => (text::printable(&path.to_string_lossy()).into_owned(), file::read(path)),
            };
            let read =
                text.map_err(Into::into).and_then(|text| inputs.add_file(&source, path, &text));
            inputs.errors.extend(read.err().map(|error| format!("{source}: {error:#}")));
        }
        inputs
    }

    fn add_file(&mut self, source: &str, path: &Path, text: &str) -> anyhow::Result<()> {
        if holds_settings(path, text) {
            self.settings.push((source.into(), properties::parse(text)?.into_iter().collect()));
            return Ok(());
        }
        for yaml::Document { line, value } in yaml::objects(text)? {
            let added = self
                .add_object(source, value)
                .with_context(|| format!("{source}: the object at line {line}"));
            self.errors.extend(added.err().map(|error| format!("{error:#}")));
        }
        Ok(())
    }

    fn add_object(&mut self, source: &str, value: Value) -> anyhow::Result<()> {
        let kind =
            |object: &Value| text::name(object["kind"].as_str().unwrap_or("object")).into_owned();
        let (kind, namespace, object) = match &value {
            Value::Null => return Ok(()),
            Value::Object(_) if value["kind"] == review::KIND => {
                let Review { namespace, object, .. } = Review::parse(value.to_string().as_bytes())?;
                (kind(&value["request"]["object"]), Some(namespace), object)
            }
            Value::Object(_) => {
                self.surroundings.add(&value).map_err(|cause| anyhow!(cause))?;
                (kind(&value), None, Object::from_manifest(value).map_err(|cause| anyhow!(cause))?)
            }
            _ => bail!("expected a Kubernetes object, or Spark settings"),
        };
        if let Object::Unreadable(problem) = &object {
            bail!("{}", problem.why);
        }
        let namespace = namespace
            .as_deref()
            .or(object.metadata().map(|metadata| &*metadata.namespace))
            .unwrap_or_default()
            .into();
        self.objects.push(Found { source: source.into(), kind, namespace, object });
        Ok(())
    }

    pub fn candidates(&mut self, options: &Options) -> Vec<Candidate> {
        let index = Index::of(&self.objects);
        let mut candidates: Vec<Candidate> =
            self.objects.iter().filter_map(|found| found.candidate(&index)).collect();
        let files = std::mem::take(&mut self.settings);
        if options.command.is_empty() {
            let stated = files.into_iter().filter(|(_, settings)| !settings.is_empty());
            candidates.extend(
                stated.map(|(source, settings)| submission::from_file(source, settings, options)),
            );
        } else {
            match submission::from_command(files, options, &mut self.errors) {
                Ok(candidate) => candidates.push(candidate),
                Err(error) => self.errors.push(format!("{error:#}")),
            }
        }
        candidates
    }
}

impl Found {
    fn candidate(&self, index: &Index) -> Option<Candidate> {
        let subject = match &self.object {
            Object::ConfigMap(config_map) => {
                Subject::at_gate(config_map, index.related(&self.namespace, config_map)?)
            }
            object => Subject::of(object),
        };
        let name =
            format!("{} {}", self.kind, text::name(self.object.metadata()?.name_or_prefix()));
        Some(Candidate {
            source: self.source.clone(),
            name: Some(name.trim_end().into()),
            namespace: self.namespace.clone(),
            subject: subject?,
            notes: Vec::new(),
        })
    }
}

/// The objects by kind, namespace and name, in place of the gate's look-ups.
struct Index<'a>(HashMap<[&'a str; 3], &'a Object>);

impl<'a> Index<'a> {
    fn of(objects: &'a [Found]) -> Self {
        let entry = |found: &'a Found| {
            Some(([&*found.kind, &found.namespace, &found.object.metadata()?.name], &found.object))
        };
        Self(objects.iter().filter_map(entry).collect())
    }

    fn related(&self, namespace: &str, config_map: &ConfigMapManifest) -> Option<Related> {
        const ABSENT: &str = "it is not among the inputs";
        let owner = gate::owner(config_map)?;
        let Some(Object::Pod(pod)) = self.0.get(&["Pod", namespace, &owner.name]) else {
            return Some(Related::unread(ABSENT));
        };
        let template = gate::template_config_map(pod).map(|name| {
            match self.0.get(&["ConfigMap", namespace, name]) {
                Some(Object::ConfigMap(template)) => Ok((**template).clone()),
                _ => Err(ABSENT.into()),
            }
        });
        Some(Related { driver: gate::as_owner((**pod).clone(), owner), template })
    }
}

/// The file's name tells, or else its lines: no manifest has one that starts with `spark.`.
fn holds_settings(path: &Path, text: &str) -> bool {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("conf" | "properties") => true,
        Some("yaml" | "yml" | "json") => false,
        _ => {
            let first = text
                .lines()
                .map(str::trim_start)
                .find(|line| !line.is_empty() && !line.starts_with('#'));
            first.into_iter().chain(text.lines()).any(|line| line.starts_with("spark."))
        }
    }
}
