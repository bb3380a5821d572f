//! An operator's object in a review. It is kept as untyped JSON, so it has a tighter limit.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::OBJECT;
use super::envelope::{self, Request};
use crate::entrances::{Object, Schema};
use crate::manifest::json_limits::has_more_values_than;
use crate::spark::Submission;
use crate::workload::Unreadable;

const MAX_VALUES: usize = 20_000;
const TOO_MANY_VALUES: &str = "it holds more than the limit of 20,000 values";

/// The parts of an application that grow without limit, and that no check needs.
const BULK: [&str; 6] =
    ["status", "managedFields", "arguments", "driverArgs", "hadoopConf", "deps"];

pub fn read(
    review: &str,
    submission: fn(&Value, Schema) -> Submission,
) -> Result<Object, Unreadable> {
    let Request { object, old_object, .. } = envelope::read::<Option<&RawValue>>(review)?;
    let old = old_object.flatten().map(|old| within_limit(old.get())).transpose()?;
    let new = within_limit(object.map_or("null", RawValue::get))?;
    Ok(Object::application(submission, Schema::Applied, new, old))
}

fn within_limit(json: &str) -> Result<Value, Unreadable> {
    let lean = has_more_values_than(json, MAX_VALUES).then(|| without_bulk(json, 2)).flatten();
    let json = lean.as_deref().unwrap_or(json);
    if has_more_values_than(json, MAX_VALUES) {
        return Err(Unreadable::over_limit(OBJECT, TOO_MANY_VALUES));
    }
    Ok(envelope::parse(json)?)
}

/// A map without its [`BULK`], down to this many levels below it. `None` if it is not a map.
fn without_bulk(json: &str, levels: u8) -> Option<String> {
    let fields: BTreeMap<String, &RawValue> = envelope::parse(json).ok()?;
    let kept = fields.iter().filter(|(name, _)| !BULK.contains(&name.as_str()));
    let entries = kept.map(|(name, field)| {
        let may_hold_bulk = levels > 0 && ["metadata", "spec", "template"].contains(&name.as_str());
        let lean = may_hold_bulk.then(|| without_bulk(field.get(), levels - 1)).flatten();
        format!("{}:{}", Value::from(name.as_str()), lean.as_deref().unwrap_or(field.get()))
    });
    Some(format!("{{{}}}", entries.collect::<Vec<_>>().join(",")))
}
