//! Magnum's objects. Each keeps its JSON, from which settings and results are read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use slipway_module::{Verdict, text};

use super::Status;

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Template {
    pub(crate) uuid: String,
    pub(crate) name: String,
    pub(crate) project_id: Option<String>,
    #[serde(flatten)]
    pub(crate) fields: Value,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Cluster {
    pub(crate) uuid: String,
    pub(crate) name: String,
    pub(crate) project_id: Option<String>,
    #[serde(rename = "cluster_template_id")]
    pub(crate) template_id: String,
    #[serde(default)]
    pub(crate) status: Status,
    #[serde(flatten)]
    pub(crate) fields: Value,
    /// Empty until they are read.
    #[serde(skip)]
    pub(crate) groups: Vec<Group>,
}

/// From a list it has only a few fields.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Group {
    pub(crate) uuid: String,
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) status: Status,
    #[serde(flatten)]
    pub(crate) fields: Value,
}

impl Cluster {
    pub(crate) fn subject(&self) -> String {
        format!("cluster {}", self.name)
    }

    pub(crate) fn api_address(&self) -> Option<&str> {
        self.fields["api_address"].as_str().filter(|address| !address.is_empty())
    }

    /// The cluster's own `node_count` is the sum of all its worker groups.
    pub(crate) fn default_workers(&self) -> Option<&Group> {
        self.groups.iter().find(|group| group.is_default() && group.fields["role"] != "master")
    }

    pub(crate) fn group(&self, name_or_id: &str) -> Option<&Group> {
        self.groups.iter().find(|group| group.name == name_or_id || group.uuid == name_or_id)
    }

    /// Pending while Magnum is at work on it. A group's status changes a moment before the
    /// cluster's, and can be left in progress when the cluster fails.
    pub(crate) fn idleness(&self) -> Verdict {
        let busy = self
            .groups
            .iter()
            .find(|group| group.status.is_in_progress() && !self.status.is_failure());
        match busy {
            _ if self.status.is_in_progress() || self.status.is_going() => {
                Verdict::Pending(format!("The {} is {}.", self.subject(), self.status))
            }
            Some(group) => Verdict::Pending(format!(
                "The node group {}/{} is {}.",
                self.name, group.name, group.status
            )),
            None => Verdict::Done,
        }
    }

    /// The status, with all that Magnum says about it.
    pub(crate) fn trouble(&self) -> String {
        let faults = BTreeMap::<String, Option<String>>::deserialize(&self.fields["faults"])
            .unwrap_or_default();
        let faults: Vec<_> = faults
            .iter()
            .filter_map(|(part, fault)| Some(format!("{part} ({})", fault.as_ref()?)))
            .collect();
        let faults =
            (!faults.is_empty()).then(|| format!(" Its faults: {}.", text::all_of(faults)));
        trouble(&self.subject(), &self.status, &self.fields) + &faults.unwrap_or_default()
    }
}

impl Group {
    pub(crate) fn is_default(&self) -> bool {
        self.fields["is_default"] == true
    }

    pub(crate) fn node_count(&self) -> u32 {
        u32::deserialize(&self.fields["node_count"]).unwrap_or_default()
    }

    pub(crate) fn trouble(&self, subject: &str) -> String {
        trouble(subject, &self.status, &self.fields)
    }
}

fn trouble(subject: &str, status: &Status, fields: &Value) -> String {
    let reason = fields["status_reason"].as_str().unwrap_or("Magnum gives no reason");
    format!("The {subject} is {status}: {}.", reason.trim().trim_end_matches('.'))
}

/// Reads `fields` as `T`, once `changes` are laid over them.
pub(crate) fn with_api_fields<T: DeserializeOwned + Default>(
    fields: &Value,
    changes: &impl Serialize,
) -> T {
    let changes = json!(changes);
    let both = [fields, &changes].into_iter().filter_map(Value::as_object).flatten();
    let set =
        both.filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.clone(), value.clone()));
    serde_json::from_value(set.collect()).unwrap_or_default()
}

/// The operations that make one set of API fields into another. An empty text clears its field.
pub(crate) fn json_patch(current: &impl Serialize, wanted: &impl Serialize) -> Vec<Value> {
    let (current, wanted) = (json!(current), json!(wanted));
    let changed =
        wanted.as_object().into_iter().flatten().filter(|(field, value)| current[field] != **value);
    let operations = changed.map(|(field, value)| {
        // `replace` works on a null field too, whereas `add` fails on one that is set.
        let replace =
            |value: Value| json!({"op": "replace", "path": format!("/{field}"), "value": value});
        match value {
            // A template that is in use can have its tags emptied, but not removed.
            _ if value == "" && field != "tags" => {
                json!({"op": "remove", "path": format!("/{field}")})
            }
            Value::String(_) | Value::Number(_) => replace(value.clone()),
            // A patch takes only text and integers. Magnum parses the rest out of text.
            _ => replace(value.to_string().into()),
        }
    });
    operations.collect()
}
