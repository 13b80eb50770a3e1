//! Options for a pod's scheduling, resources and image pulls.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as api;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use slipway_module::text;

use super::{LabelKey, quantity::Quantity};
use crate::json::{mismatches, to_api};

/// The kubelet expands `$(NAME)` in a container's variables and arguments, and reads `$$` as `$`.
pub fn escape_variables(text: &str) -> String {
    text.replace('$', "$$")
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum PullPolicy {
    Always,
    IfNotPresent,
    Never,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resources {
    /// The resources that the container is guaranteed, such as `cpu` and `memory`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    requests: BTreeMap<String, Quantity>,
    /// The maximum resources that the container may use.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    limits: BTreeMap<String, Quantity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[expect(clippy::struct_field_names, reason = "these are the API's names")]
pub struct Toleration {
    /// The taint's key. If this is omitted and `operator` is `Exists`, every key matches.
    key: Option<LabelKey>,
    /// Whether the taint's value must equal `value`, or may be anything.
    #[serde(default)]
    operator: TaintOperator,
    /// The taint's value.
    value: Option<String>,
    /// The taint's effect. If this is omitted, every effect matches.
    effect: Option<TaintEffect>,
    /// How many seconds the pod stays on a node that has a `NoExecute` taint.
    #[schemars(extend("x-aliases" = ["tolerationSeconds"]))]
    toleration_seconds: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum TaintOperator {
    #[default]
    Equal,
    Exists,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
enum TaintEffect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

/// Accepts keys in the API's camel case or in snake case, and stores them in camel case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Map<String, Value>")]
pub struct Affinity(Value);

impl TryFrom<Map<String, Value>> for Affinity {
    type Error = String;

    /// Rejects unknown keys. The server would drop them, and every run would try to set them again.
    fn try_from(given: Map<String, Value>) -> Result<Self, String> {
        let given = to_api(&given);
        let known =
            api::Affinity::deserialize(&given).map_err(|error| format!("affinity: {error}"))?;
        let mut known = json!(known);
        let unknown = mismatches(&given, &known);
        if !unknown.is_empty() {
            return Err(format!("affinity has no {}", text::one_of(unknown.keys())));
        }
        remove_empty_lists(&mut known);
        Ok(Self(known))
    }
}

/// The server drops empty lists, so they would never compare equal.
fn remove_empty_lists(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| member.as_array().is_none_or(|items| !items.is_empty()));
            members.values_mut().for_each(remove_empty_lists);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_empty_lists),
        _ => {}
    }
}
