use serde::{Deserialize, Serialize};
use slipway_module::checked_string;

use crate::amount::value_of;

checked_string!(
    QuantityText,
    "quantity",
    |text| value_of(text).is_some(),
    "Write it like 100m or 0.5 for CPU, and 128Mi for memory."
);

/// An amount of a resource. The server normalizes these: `0.5` comes back as `500m`.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(transparent)]
pub(crate) struct Quantity(QuantityText);

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        value_of(&self.0) == value_of(&other.0)
    }
}
