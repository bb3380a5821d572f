//! An operator's object, read field by field, so that one of the wrong type spoils no other.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::manifest::PodManifest;
use crate::manifest::lenient::{Text, from_value};
use crate::spark::container::Site;
use crate::spark::settings::Misfit;
use crate::spark::{Language, Settings, Submission, Template, driver, keys, spelling, values};
use crate::text;
use crate::workload::{
    Ignored, InputPart, Invalid, Origin, Place, Problems, Role, Source, Unreadable,
};

const MAX_REPORTED: usize = 10;

/// A field is meant to size something if a word of its name starts with one of these.
const RESOURCE_WORDS: [&str; 8] =
    ["core", "cpu", "mem", "heap", "resource", "limit", "request", "instances"];

/// What the schema in an operator's CRD will make of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schema {
    /// The object is still in a file, and the API server will refuse a field of the wrong type.
    Ahead,
    /// The API server has the object, and applies the schema itself.
    Applied,
    /// The CRD is a vendor's or an old one, and may take other types and more fields.
    Unknown,
}

/// A field, and the setting that it becomes.
pub(super) type Mapping = (&'static str, Type, &'static str);

/// A field's type in the schema.
#[derive(Clone, Copy)]
pub(super) enum Type {
    Text,
    /// Text or a number.
    Quantity,
    /// A whole number from 1 up.
    Positive,
    Count,
    Switch,
}

impl Type {
    pub fn place(self, path: String) -> Place {
        match self {
            Self::Text | Self::Quantity => Place::Field(path.into()),
            Self::Positive | Self::Count | Self::Switch => Place::Count(path.into()),
        }
    }

    fn admits(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Quantity => !value.is_boolean(),
            Self::Positive => value.as_f64().is_some_and(|n| n.fract() == 0.0 && n >= 1.0),
            Self::Count => value.as_f64().is_some_and(|n| n.fract() == 0.0),
            Self::Switch => value.is_boolean(),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Text => "a string, not a bare number",
            Self::Quantity => "a quantity",
            Self::Positive => "a whole number from 1 up, without quotes",
            Self::Count => "a whole number, without quotes",
            Self::Switch => "true or false, without quotes",
        }
    }

    fn misfit(self, text: &str) -> Misfit {
        let is_zero = matches!(self, Self::Positive) && text == "0";
        let is_switch = matches!((self, text), (Self::Text, "true" | "false"));
        let expected = if is_switch { "a string, not a bare boolean" } else { self.name() };
        Misfit {
            reason: format!("the operator's schema takes {expected}"),
            replacement: if is_zero { "1" } else { text }.into(),
        }
    }
}

pub(super) struct Fields<'a> {
    spec: &'a Value,
    root: &'static str,
    schema: Schema,
    pub problems: Problems,
}

/// A field that is there, but could not be read. A problem says why.
pub(super) struct Unusable;

impl<'a> Fields<'a> {
    /// The fields under the dotted path `root`.
    pub fn new(object: &'a Value, root: &'static str, schema: Schema) -> Self {
        let spec = root.split('.').fold(object, |value, name| &value[name]);
        Self { spec, root, schema, problems: Problems::default() }
    }

    pub fn path(&self, field: &str) -> String {
        [self.root, field].join(if field.is_empty() { "" } else { "." })
    }

    fn value(&mut self, field: &str) -> Option<Result<&'a Value, Unusable>> {
        let (parent, name) = field.rsplit_once('.').unwrap_or(("", field));
        let value = match field {
            "" => Ok(self.spec),
            _ => self.map(parent)?.map(|map| map.get(name).unwrap_or(&Value::Null)),
        };
        if matches!(value, Ok(Value::Null)) { None } else { Some(value) }
    }

    fn map(&mut self, field: &str) -> Option<Result<&'a Map<String, Value>, Unusable>> {
        let value = self.value(field)?;
        Some(value.and_then(|value| {
            value.as_object().ok_or_else(|| self.misshapen(self.path(field), value, "a map"))
        }))
    }

    pub fn get<T: Deserialize<'a>>(&mut self, field: &str) -> Option<Result<T, Unusable>> {
        let value = self.value(field)?;
        Some(value.and_then(|value| {
            from_value(value).map_err(|why| {
                let why = if is_placeholder(value) { values::FILLED_IN_LATER.into() } else { why };
                self.unreadable(self.path(field), why)
            })
        }))
    }

    pub fn known<T: Deserialize<'a>>(&mut self, field: &str) -> Option<T> {
        self.get(field)?.ok()
    }

    pub fn unreadable(&mut self, path: String, why: impl Into<String>) -> Unusable {
        let (what, known) =
            (InputPart::Value(Place::Field(path.into())), &mut self.problems.unreadable);
        if known.len() < MAX_REPORTED && known.iter().all(|known| known.what != what) {
            known.push(Unreadable::new(what, why));
        }
        Unusable
    }

    /// Reports a value of the wrong shape, such as a list where a number belongs.
    fn misshapen(&mut self, path: String, value: &Value, expected: &str) -> Unusable {
        if is_placeholder(value) {
            return self.unreadable(path, values::FILLED_IN_LATER);
        } else if self.schema != Schema::Ahead {
            return self.unreadable(path, format!("expected {expected}"));
        }
        let (origin, known) = (Origin::at(Place::Field(path.into())), &mut self.problems.invalid);
        if known.len() < MAX_REPORTED && known.iter().all(|known| known.origin != origin) {
            let reason = format!("the operator's schema takes {expected}");
            let advice = Some(format!("write it as {expected}"));
            known.push(Invalid { advice, ..Invalid::new(origin, reason) });
        }
        Unusable
    }

    /// Sets `key` to a field's value, and says so if that silently replaces another size.
    pub fn copy(&mut self, field: &str, kind: Type, key: &str, settings: &mut Settings) {
        match self.value(field) {
            Some(Ok(value)) => self.set(value, self.path(field), kind, key, settings),
            Some(Err(Unusable)) => settings.set_at(key, None, kind.place(self.path(field))),
            None => {}
        }
    }

    fn set(&mut self, value: &Value, path: String, kind: Type, key: &str, settings: &mut Settings) {
        let place = kind.place(path.clone());
        let is_sound = kind.admits(value) || is_placeholder(value);
        // An API server that took a number for text will have made text of it.
        let is_legible = is_sound || matches!(kind, Type::Text) || value.as_i64().is_some();
        let text = match Text::deserialize(value) {
            Ok(text) if is_legible || self.schema == Schema::Ahead => text,
            _ => {
                self.misshapen(path, value, kind.name());
                return settings.set_at(key, None, place);
            }
        };
        self.note_if_beaten(key, &text, &place, settings);
        settings.set_at(key, Some(&text), place);
        if !is_sound && self.schema == Schema::Ahead {
            settings.reject(key, kind.misfit(&text));
        }
    }

    fn note_if_beaten(&mut self, key: &str, winner: &str, place: &Place, settings: &Settings) {
        let Some(loser) = settings.text(key) else {
            return;
        };
        let written = settings.origin(key);
        let differs = !values::same_amount(loser, winner)
            && !values::is_placeholder(loser)
            && !values::is_placeholder(winner);
        let is_stated = match written.source {
            // Stackable derives the cores from the CPU limit, which still has its own effect.
            Source::Operator { is_stated, .. } => is_stated && key.ends_with(".memory"),
            _ => true,
        };
        if differs && is_stated && keys::sizing().any(|sizing| sizing == key) {
            let why = format!("{} beats it with another value", place.name());
            self.ignore(Ignored { place: written.written_at().clone(), why, meant: None });
        }
    }

    pub fn ignore(&mut self, ignored: Ignored) {
        let known = &mut self.problems.ignored;
        if known.len() < MAX_REPORTED && known.iter().all(|known| known.place != ignored.place) {
            known.push(ignored);
        }
    }

    /// Adds the entries of a map to `settings`, under `prefix`.
    pub fn copy_map(
        &mut self,
        field: &str,
        prefix: &str,
        settings: &mut Settings,
    ) -> Result<(), Unusable> {
        let path = self.path(field);
        for (key, value) in self.map(field).transpose()?.into_iter().flatten() {
            // The API server drops a key that has no value.
            if !value.is_null() {
                let path = entry_path(&path, key);
                self.set(value, path, Type::Text, &[prefix, key].concat(), settings);
            }
        }
        Ok(())
    }

    pub fn copy_spark_conf(&mut self, settings: &mut Settings) {
        if self.copy_map("sparkConf", "", settings).is_err() {
            settings.mark_incomplete();
        }
    }

    /// Reports each field under `parent` that looks as if it sized Spark, but is neither in
    /// `table` nor among the `others`.
    pub fn report_strays(&mut self, parent: &str, table: &[Mapping], others: &[&str]) {
        let Some(Ok(map)) = self.map(parent) else {
            return;
        };
        let own = table.iter().filter_map(|&(field, kind, _)| {
            Some((field.strip_prefix(parent)?.strip_prefix('.')?, kind))
        });
        let known: Vec<_> = own.chain(others.iter().map(|&name| (name, Type::Text))).collect();
        let (names, parent) = (known.iter().map(|&(name, _)| name), self.path(parent));
        for (name, value) in map.iter().filter(|(name, _)| names.clone().all(|it| it != *name)) {
            let right = spelling::near_miss(name, names.clone());
            if right.is_none() && !names_a_resource(name) {
                continue;
            }
            let path = format!("{parent}.{}", text::name(name));
            if self.schema == Schema::Unknown {
                self.unreadable(path, "sparkfit does not model this field of this apiVersion");
                continue;
            }
            let why = match right {
                Some(right) => format!("the operator has no such field; it reads {right}"),
                None => "the operator has no such field".into(),
            };
            let free =
                known.iter().find(|&&(name, _)| Some(name) == right && !map.contains_key(name));
            let amount =
                Text::deserialize(value).ok().filter(|it| values::looks_like_an_amount(it));
            let meant = free.zip(amount).map(|((right, kind), amount)| {
                kind.place(format!("{parent}.{right}")).set(&*amount)
            });
            self.ignore(Ignored { place: Place::Field(path.into()), why, meant });
        }
    }

    /// Gives `submission` the template in this field. A template file is on the operator's disk.
    pub fn template(
        &mut self,
        submission: &mut Submission,
        role: Role,
        field: &str,
        container: Option<&str>,
    ) {
        match self.pod(field, container) {
            Some(Ok(pod)) => {
                submission.inputs_mut(role).template =
                    Template::Read(pod.into(), Site::Field(self.path(field)));
            }
            Some(Err(Unusable)) => submission.inputs_mut(role).template = Template::Unread,
            None if submission.template_file(role).is_some() => {
                let why = "it is a file that only the operator can read";
                submission.set_template(role, Err(why.into()));
            }
            None => {}
        }
    }

    /// The pod in this field. Some operators add a `container` of their own, if the pod lacks it.
    pub fn pod(
        &mut self,
        field: &str,
        container: Option<&str>,
    ) -> Option<Result<PodManifest, Unusable>> {
        let Some(name) = container else { return self.get(field) };
        Some(self.get::<Value>(field)?.and_then(|mut pod| {
            if let Some(Value::Array(containers)) = pod.pointer_mut("/spec/containers")
                && containers.iter().all(|container| container["name"] != name)
            {
                containers.push(json!({"name": name}));
            }
            from_value(&pod).map_err(|why| self.unreadable(self.path(field), why))
        }))
    }

    /// A cluster-mode job. The field `version` names its Spark, but is often stale, so it is doubted.
    pub fn submission(&mut self, mut settings: Settings, version: &str) -> Submission {
        settings.has_unseen_defaults = true;
        let mut submission = Submission::new(settings, self.known::<Text>(version).as_deref());
        submission.versions = submission.versions.doubted();
        submission.is_daemon =
            self.known::<Text>("mainClass").is_some_and(|it| driver::is_daemon(&it));
        let file = self.known::<Text>("mainApplicationFile");
        submission.language = file.and_then(|file| Language::of_file(&file)).unwrap_or_default();
        submission
    }

    pub fn finish(self, mut submission: Submission) -> Submission {
        submission.problems.append(self.problems);
        submission
    }
}

fn names_a_resource(field: &str) -> bool {
    let field = field.trim_start_matches(|c: char| !c.is_ascii());
    let humps = field.match_indices(|c: char| c.is_ascii_uppercase()).map(|(at, _)| at);
    let mut words = [0].into_iter().chain(humps).map(|at| &field.as_bytes()[at..]);
    words.any(|word| {
        let starts_with = |start: &str| {
            word.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()))
        };
        RESOURCE_WORDS.into_iter().any(starts_with)
    })
}

fn is_placeholder(value: &Value) -> bool {
    value.as_str().is_some_and(values::is_placeholder)
}

pub(super) fn map_entry(path: &str, key: &str) -> Place {
    Place::Field(entry_path(path, key).into())
}

fn entry_path(path: &str, key: &str) -> String {
    format!("{path}[\"{}\"]", text::name(key))
}
