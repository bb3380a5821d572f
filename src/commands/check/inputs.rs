//! What the files hold. One that cannot be read is noted, and the others are still used.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use futures::FutureExt;
use serde_json::Value;

use super::{Candidate, Options, submission};
use crate::commands::file;
use crate::entrances::{Lookup, NotRead, Object, Review, Subject, review};
use crate::manifest::{ConfigMapManifest, PodManifest, properties, yaml};
use crate::namespace::{Fact, Namespaces};
use crate::report::Location;
use crate::spark::Settings;
use crate::text;

#[derive(Default)]
pub struct Inputs {
    objects: Vec<Found>,
    settings: Vec<(String, Settings)>,
    pub namespaces: Namespaces,
    /// The first that a Namespace names, and the first that any object of `namespaces` names.
    first_names: [Option<String>; 2],
    /// Each names the file, and the line where there is one.
    pub errors: Vec<String>,
}

struct Found {
    source: String,
    line: u64,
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
                .add_object(source, line, value)
                .with_context(|| format!("{source}: the object at line {line}"));
            self.errors.extend(added.err().map(|error| format!("{error:#}")));
        }
        Ok(())
    }

    fn add_object(&mut self, source: &str, line: u64, value: Value) -> anyhow::Result<()> {
        let kind =
            |object: &Value| text::name(object["kind"].as_str().unwrap_or("object")).into_owned();
        let (kind, namespace, object) = match &value {
            Value::Null => return Ok(()),
            Value::Object(_) if value["kind"] == review::KIND => {
                let Review { namespace, object, .. } = Review::parse(value.to_string().as_bytes())?;
                (kind(&value["request"]["object"]), Some(namespace), object)
            }
            Value::Object(_) => {
                (kind(&value), None, Object::from_manifest(value).map_err(|cause| anyhow!(cause))?)
            }
            _ => bail!("expected a Kubernetes object, or Spark settings"),
        };
        let object = match object {
            Object::Unreadable(problem) => bail!("{}", problem.why),
            Object::Namespace { name, fact } => {
                if !name.is_empty() {
                    let rank = usize::from(!matches!(fact, Fact::Labels(_)));
                    self.first_names[rank].get_or_insert_with(|| name.clone());
                }
                self.namespaces.add(&name, fact);
                return Ok(());
            }
            object => object,
        };
        let namespace = namespace
            .as_deref()
            .or(object.metadata().map(|metadata| &*metadata.namespace))
            .unwrap_or_default()
            .into();
        self.objects.push(Found { source: source.into(), line, kind, namespace, object });
        Ok(())
    }

    /// A job that states no namespace is in the first one given.
    pub fn namespace_name<'a>(&'a self, stated: &'a str) -> &'a str {
        match stated {
            "" => self.first_names.iter().flatten().next().map_or("default", String::as_str),
            stated => stated,
        }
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
        // These look-ups never wait.
        let subject = Subject::of(&self.object, &Among { index, namespace: &self.namespace })
            .now_or_never()?;
        let name =
            format!("{} {}", self.kind, text::name(self.object.metadata()?.name_or_prefix()));
        Some(Candidate {
            source: self.source.clone(),
            location: Location {
                file: Some(self.source.clone()),
                line: Some(self.line),
                field: None,
            },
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
}

struct Among<'a> {
    index: &'a Index<'a>,
    namespace: &'a str,
}

const ABSENT: NotRead = NotRead::Absent("it is not among the inputs");

impl Lookup for Among<'_> {
    async fn pod(&self, name: &str) -> Result<PodManifest, NotRead> {
        match self.index.0.get(&["Pod", self.namespace, name]) {
            Some(Object::Pod(pod)) => Ok((**pod).clone()),
            _ => Err(ABSENT),
        }
    }

    async fn config_map(&self, name: &str) -> Result<ConfigMapManifest, NotRead> {
        match self.index.0.get(&["ConfigMap", self.namespace, name]) {
            Some(Object::ConfigMap(config_map)) => Ok((**config_map).clone()),
            _ => Err(ABSENT),
        }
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
