//! The policy's values that are more than a string or a number, each with its schema.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

use super::Action;
use crate::amount::{Amount, Memory, Ratio};
use crate::checks;
use crate::manifest::crd::inline_schema;
use crate::manifest::lenient::Text;

/// The id of a check that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CheckId(pub &'static str);

/// A memory bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryBound(pub Memory);

#[derive(Clone, Copy, Debug)]
pub struct MaxCoresPerCpu(pub Ratio);

/// How many times its declared limit a rescued container may get.
#[derive(Clone, Copy, Debug)]
pub struct MaxGrowth(pub Ratio);

impl Default for MaxGrowth {
    fn default() -> Self {
        Self(Ratio::from_quantity("3").expect("3 is a positive quantity"))
    }
}

fn ids() -> Vec<&'static str> {
    checks::ALL.iter().map(|check| check.id).collect()
}

impl<'de> Deserialize<'de> for CheckId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = String::deserialize(deserializer)?;
        let known = ids().into_iter().find(|&known| known == id);
        known.map(Self).ok_or_else(|| {
            de::Error::custom(format!("{id} is not a check; the ids are {}", ids().join(", ")))
        })
    }
}

impl<'de> Deserialize<'de> for MemoryBound {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Text::deserialize(deserializer)?;
        // `512m` is a valid quantity, of half a byte, and always a mistake.
        let size = Memory::from_quantity(&text).filter(|_| !text.ends_with(['m', 'u', 'n']));
        size.map(Self).ok_or_else(|| {
            de::Error::custom(format!("{} is not a size such as 512Mi or 16Gi", &*text))
        })
    }
}

impl<'de> Deserialize<'de> for MaxCoresPerCpu {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ratio = Ratio::from_quantity(&f64::deserialize(deserializer)?.to_string());
        ratio.map(Self).ok_or_else(|| de::Error::custom("must be above 0"))
    }
}

impl<'de> Deserialize<'de> for MaxGrowth {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let factor = f64::deserialize(deserializer)?;
        match Ratio::from_quantity(&factor.to_string()) {
            Some(ratio) if (1.0..=100.0).contains(&factor) => Ok(Self(ratio)),
            _ => Err(de::Error::custom("must be from 1 to 100")),
        }
    }
}

inline_schema!(CheckId, { "type": "string", "enum": ids() });
inline_schema!(MaxCoresPerCpu, { "type": "number", "minimum": 0, "exclusiveMinimum": true });
inline_schema!(MaxGrowth, { "type": "number", "minimum": 1, "maximum": 100 });
inline_schema!(MemoryBound, {
    "x-kubernetes-int-or-string": true,
    "pattern": r"^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE]\+?[0-9]{1,2})?$",
    "minimum": 0,
    "maxLength": 32,
});

/// A map with a rule, since the API server would drop an unknown property in silence, and a
/// misspelt check id must be an error.
pub fn checks_schema(generator: &mut SchemaGenerator) -> Schema {
    let known = format!("['{}']", ids().join("', '"));
    json_schema!({
        "type": "object",
        "maxProperties": 64,
        "additionalProperties": generator.subschema_for::<Action>(),
        "x-kubernetes-validations": [{
            "rule": format!("self.all(id, id in {known})"),
            "messageExpression": format!("'%s is not a check'.format([self.filter(id, !(id in {known}))[0]])"),
            "message": format!("the check ids are {}", ids().join(", ")),
        }],
    })
}
