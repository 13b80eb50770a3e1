//! A workload's pods, and the events that explain them.

use std::collections::BTreeSet;

use serde_json::Value;
use slipway_module::{Failure, text};

use crate::{
    client::{Document, Filter, IfPermitted, Object, Objects, Pod, Reader, field_equals},
    json::items,
    manage::{Events, message_of},
};

/// The pods are unknown if they were not needed, or if the account may not list them.
#[derive(Default)]
pub struct Pods {
    pub(super) all: Objects<Pod>,
    pub events: Events,
}

impl Pods {
    pub fn read(reader: &Reader, filter: Filter) -> Result<Self, Failure> {
        let all: Objects<Pod> = reader.list(filter).if_permitted()?;
        let namespaces: BTreeSet<_> = all.iter().filter_map(|pod| pod.key().namespace).collect();
        Ok(Self { events: events_of_pods(reader, &namespaces)?, all })
    }

    /// An evicted pod's object remains after its controller has replaced it.
    pub fn unfinished(&self) -> impl Iterator<Item = &Pod> {
        self.all.iter().filter(|pod| !matches!(phase(pod), "Failed" | "Succeeded"))
    }
}

pub(super) fn phase(pod: &Pod) -> &str {
    pod.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or_default()
}

pub(super) fn events_of_pods(
    reader: &Reader,
    namespaces: &BTreeSet<String>,
) -> Result<Events, Failure> {
    Ok(Events::new(&reader.list_in(namespaces, Some("involvedObject.kind=Pod")).if_permitted()?))
}

/// Selects what a workload's selector does, in its namespace.
pub(super) fn selected_by(workload: &Document) -> Filter {
    let labels = selector_of(workload.json());
    Filter { namespace: workload.key().namespace, labels, ..Filter::default() }
}

/// Why the controller's latest attempt to create a pod failed, if it did. Only a Deployment reports
/// that in a condition.
pub(super) fn last_rejection(
    reader: &Reader,
    workload: &Document,
) -> Result<Option<String>, Failure> {
    let fields = Some(field_equals("involvedObject.uid", workload.uid()));
    let filter = Filter { namespace: workload.key().namespace, fields, ..Filter::default() };
    let events = Events::new(&reader.list(filter).if_permitted()?);
    let latest = events.about(workload).next_back();
    let failure = latest.filter(|event| event.reason.as_deref() == Some("FailedCreate"));
    Ok(failure.map(|event| message_of(event).to_owned()))
}

/// An object's `spec.selector` in the syntax of a query. `None` if it has none.
pub fn selector_of(object: &Value) -> Option<String> {
    let selector = &object["spec"]["selector"];
    let (labels, expressions) = (&selector["matchLabels"], &selector["matchExpressions"]);
    // A Service and a ReplicationController have a plain dictionary of labels.
    let labels = if labels.is_null() && expressions.is_null() { selector } else { labels };
    let equalities = (labels.as_object().into_iter().flatten())
        .map(|(key, value)| format!("{key}={}", text::plain(value)));
    let requirements = items(expressions).iter().map(|it| {
        let (key, operator) = (text::plain(&it["key"]), text::plain(&it["operator"]));
        let values: Vec<String> = items(&it["values"]).iter().map(text::plain).collect();
        match operator.as_str() {
            "Exists" => key,
            "DoesNotExist" => format!("!{key}"),
            _ => format!("{key} {} ({})", operator.to_lowercase(), values.join(",")),
        }
    });
    Some(equalities.chain(requirements).collect::<Vec<_>>().join(",")).filter(|it| !it.is_empty())
}
