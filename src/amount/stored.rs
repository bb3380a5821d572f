//! Amounts in stored objects, where they are Kubernetes quantities.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Amount, Cpu, Memory};

macro_rules! stored_as_quantity {
    ($amount:ident) => {
        impl Serialize for $amount {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.to_quantity())
            }
        }

        impl<'de> Deserialize<'de> for $amount {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let quantity = Self::from_quantity(&String::deserialize(deserializer)?);
                quantity.ok_or_else(|| de::Error::custom("it is not a Kubernetes quantity"))
            }
        }
    };
}

stored_as_quantity!(Cpu);
stored_as_quantity!(Memory);
