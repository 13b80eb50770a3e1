//! Operations on a running cluster: admitting nodes, upgrading, and guarding the image registry and
//! the routers.

pub(crate) mod admission;
mod csr;
pub(crate) mod kinds;
pub(crate) mod pools;
pub(crate) mod registry;
pub(crate) mod routers;
pub(crate) mod upgrade;

use serde_json::Value;
use slipway_kubernetes::client::Dynamic;

/// Returns the status condition of this type, or null if the object has none.
fn condition<'a>(object: &'a Dynamic, kind: &str) -> &'a Value {
    let mut conditions = items(&object.body["status"]["conditions"]).iter();
    conditions.find(|it| it["type"] == kind).unwrap_or(&Value::Null)
}

/// The first line of a condition's message or reason, for use after a colon in a sentence.
fn explanation(condition: &Value) -> &str {
    let said = [&condition["message"], &condition["reason"]].map(text);
    let said = said.into_iter().find(|it| !it.is_empty()).unwrap_or("it gives no reason");
    said.lines().next().unwrap_or_default().trim_end_matches('.')
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
