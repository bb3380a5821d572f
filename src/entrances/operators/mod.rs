//! SparkApplications, turned into the settings that their operators would submit.

pub mod apache;
pub mod kubeflow;

use serde::Deserialize;
use serde_json::Value;

use crate::manifest::lenient::{Text, from_value};
use crate::spark::container::Site;
use crate::spark::{Settings, Submission, Template, keys};
use crate::text;
use crate::workload::{Part, Place, Role, Unreadable};

/// An application's spec. Each field is read on its own, so one of the wrong type spoils no other.
struct Fields<'a> {
    spec: &'a Value,
    root: &'static str,
    unreadable: Vec<Unreadable>,
}

/// A field that is there, but of the wrong type.
struct Mistyped;

impl<'a> Fields<'a> {
    fn new(spec: &'a Value, root: &'static str) -> Self {
        Self { spec, root, unreadable: Vec::new() }
    }

    fn path(&self, field: &str) -> String {
        format!("{}.{field}", self.root)
    }

    fn get<T: Deserialize<'a>>(&mut self, field: &str) -> Option<Result<T, Mistyped>> {
        let mut value = self.spec;
        let mut path = self.root.to_owned();
        for name in field.split('.') {
            value = match value {
                Value::Null => return None,
                Value::Object(fields) => fields.get(name)?,
                _ => return Some(Err(self.mistyped(path, "expected a map".into()))),
            };
            path = format!("{path}.{name}");
        }
        from_value::<Option<T>>(value).map_err(|why| self.mistyped(path, why)).transpose()
    }

    fn known<T: Deserialize<'a>>(&mut self, field: &str) -> Option<T> {
        self.get(field)?.ok()
    }

    fn mistyped(&mut self, path: String, why: String) -> Mistyped {
        let what = Part::Value(Place::Field(path.into()));
        if self.unreadable.iter().all(|known| known.what != what) {
            self.unreadable.push(Unreadable::new(what, why));
        }
        Mistyped
    }

    /// Adds the entries of a map to `settings`, under `prefix`.
    fn copy_map(&mut self, field: &str, prefix: &str, settings: &mut Settings) {
        let path = self.path(field);
        let entries = match self.get::<serde_json::Map<String, Value>>(field) {
            Some(Ok(entries)) => entries,
            Some(Err(Mistyped)) if prefix.is_empty() => return mark_all_unknown(settings),
            Some(Err(Mistyped)) | None => return,
        };
        for (key, value) in &entries {
            let place = map_entry(&path, key);
            let value = from_value::<Text>(value)
                .map_err(|why| self.mistyped(place.name().into_owned(), why));
            settings.set_at(&[prefix, key].concat(), value.as_deref().ok(), place);
        }
    }

    /// Gives `job` the template in this field. A template file is on the operator's disk.
    fn template(&mut self, submission: &mut Submission, role: Role, field: &str) {
        match self.get(field) {
            Some(Ok(template)) => {
                submission.place_template(role, Ok(template), Site::Field(self.path(field)));
            }
            Some(Err(Mistyped)) => submission.inputs_mut(role).template = Template::Unread,
            None if submission.template_file(role).is_some() => {
                submission
                    .set_template(role, Err("it is a file that only the operator can read".into()));
            }
            None => {}
        }
    }

    fn finish(self, mut submission: Submission) -> Submission {
        submission.problems.unreadable.extend(self.unreadable.into_iter().take(10));
        submission
    }
}

fn map_entry(path: &str, key: &str) -> Place {
    Place::Field(format!("{path}[\"{}\"]", text::name(key)).into())
}

/// With `sparkConf` unread, no default can be trusted.
fn mark_all_unknown(settings: &mut Settings) {
    let of_role = |keys: &keys::RoleKeys| {
        [keys.cores, keys.memory, keys.overhead, keys.cpu_request, keys.cpu_limit]
    };
    for key in
        of_role(&keys::DRIVER).into_iter().chain(of_role(&keys::EXECUTOR)).chain([keys::INSTANCES])
    {
        settings.set_at(key, None, settings.place(key));
    }
}
