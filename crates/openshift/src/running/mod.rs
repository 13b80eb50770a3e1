//! A cluster whose API server is up: letting its nodes in, upgrading it, and what that disturbs.

pub(crate) mod admission;
mod claims;
pub(crate) mod kinds;
pub(crate) mod pools;
pub(crate) mod registry;
pub(crate) mod routers;
pub(crate) mod upgrade;

use serde_json::Value;
use slipway_kubernetes::client::Dynamic;

/// Null if the object does not have it.
fn condition<'a>(object: &'a Dynamic, kind: &str) -> &'a Value {
    let mut conditions = items(&object.body["status"]["conditions"]).iter();
    conditions.find(|it| it["type"] == kind).unwrap_or(&Value::Null)
}

/// What a condition says, to follow a colon.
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
