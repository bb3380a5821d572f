//! The policies in files: those of `--policy`, and those among `check`'s inputs.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use serde_json::Value;

use super::file;
use crate::manifest::yaml;
use crate::policy::{GROUP, KIND, Policies, Policy, VERSION};
use crate::report::Location;

/// The lint compares each policy with every other.
const MAX_POLICIES: usize = 1000;

#[derive(Default)]
pub struct Drafts(BTreeMap<String, Draft>);

struct Draft {
    policy: Arc<Policy>,
    spec: Value,
    location: Location,
}

pub fn is_policy(manifest: &Value) -> bool {
    manifest["kind"] == KIND
}

impl Drafts {
    /// A named file must hold only policies. In a folder, the YAML and JSON files are searched.
    pub fn read(paths: &[impl AsRef<Path>]) -> anyhow::Result<Self> {
        let mut drafts = Self::default();
        for path in paths.iter().map(AsRef::as_ref) {
            drafts.add_path(path).with_context(|| format!("--policy {}", file::shown(path)))?;
        }
        Ok(drafts)
    }

    fn add_path(&mut self, path: &Path) -> anyhow::Result<()> {
        let count =
            if path.is_dir() { self.add_folder(path)? } else { self.add_file(path, |_| true)? };
        ensure!(count > 0, "it holds no {KIND}");
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> anyhow::Result<usize> {
        // A misspelt kind in our API group must be an error, and not be passed over.
        let is_ours = |manifest: &Value| {
            is_policy(manifest)
                || manifest["apiVersion"].as_str().is_some_and(|it| it.starts_with(GROUP))
        };
        let mut count = 0;
        for path in file::walk(folder) {
            let path = path?;
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            if matches!(extension.to_str(), Some("yaml" | "yml" | "json")) {
                count += self.add_file(&path, is_ours).with_context(|| file::shown(&path))?;
            }
        }
        Ok(count)
    }

    /// Returns how many of its objects were `wanted`.
    fn add_file(&mut self, path: &Path, wanted: fn(&Value) -> bool) -> anyhow::Result<usize> {
        let mut items = yaml::items(&file::read(path)?)?;
        items.retain(|item| wanted(&item.value));
        for yaml::Item { line, value, .. } in &items {
            let location =
                Location { file: Some(path.to_string_lossy().into()), line: Some(*line) };
            self.add(value, location).with_context(|| format!("line {line}"))?;
        }
        Ok(items.len())
    }

    /// The same policy may be given twice, but not two of one name.
    pub fn add(&mut self, manifest: &Value, location: Location) -> anyhow::Result<()> {
        let api_version = format!("{GROUP}/{VERSION}");
        ensure!(is_policy(manifest), "kind: must be {KIND}");
        ensure!(manifest["apiVersion"] == api_version, "apiVersion: must be {api_version}");
        let policy = Arc::new(Policy::from_manifest(manifest).map_err(|cause| anyhow!(cause))?);

        let (name, spec) = (policy.name.clone(), manifest["spec"].clone());
        ensure!(
            self.0.len() < MAX_POLICIES || self.0.contains_key(&name),
            "there are more than the limit of {MAX_POLICIES} policies"
        );
        let first = self.0.entry(name.clone()).or_insert(Draft { policy, spec, location });
        let file = first.location.file.as_deref().unwrap_or("standard input");
        ensure!(first.spec == manifest["spec"], "{file} has another policy called {name}");
        Ok(())
    }

    pub fn policies(&self) -> Policies {
        self.0.values().map(|draft| draft.policy.clone()).collect()
    }

    pub fn location(&self, name: &str) -> Option<&Location> {
        Some(&self.0.get(name)?.location)
    }
}
