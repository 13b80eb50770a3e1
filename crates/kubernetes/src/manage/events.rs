use std::{collections::HashMap, rc::Rc};

use k8s_openapi::{api::core::v1::Event, apimachinery::pkg::apis::meta::v1::Time};

use crate::client::{Object, Objects};

/// Events indexed by their object's uid, which excludes those about an earlier object of that name.
#[derive(Debug, Default)]
pub struct Events(HashMap<String, Vec<Rc<Event>>>);

impl Events {
    pub fn new(events: &Objects<Event>) -> Self {
        let mut in_order: Vec<&Rc<Event>> = events.shared().collect();
        in_order.sort_by_key(|event| time_of(event));
        let mut by_uid = HashMap::<_, Vec<_>>::new();
        for event in in_order {
            let uid = event.involved_object.uid.clone().unwrap_or_default();
            by_uid.entry(uid).or_default().push(event.clone());
        }
        Self(by_uid)
    }

    /// The object's events, oldest first.
    pub fn about(&self, object: &impl Object) -> impl DoubleEndedIterator<Item = &Event> {
        let events = object.metadata().uid.as_ref().and_then(|uid| self.0.get(uid));
        events.into_iter().flatten().map(Rc::as_ref)
    }

    /// The messages of the object's events with this reason, latest first.
    pub fn messages(&self, object: &impl Object, reason: &str) -> Vec<&str> {
        let events = self.about(object).rev();
        events.filter(|event| event.reason.as_deref() == Some(reason)).map(message_of).collect()
    }

    pub fn last_message(&self, object: &impl Object, reason: &str) -> Option<&str> {
        self.last_message_since(object, reason, None)
    }

    pub fn last_message_since(
        &self,
        object: &impl Object,
        reason: &str,
        since: Option<&Time>,
    ) -> Option<&str> {
        let latest = self.about(object).rfind(|event| event.reason.as_deref() == Some(reason));
        latest
            .filter(|event| time_of(event).zip(since).is_none_or(|(time, since)| time >= *since))
            .map(message_of)
    }
}

fn time_of(event: &Event) -> Option<Time> {
    let series = event.series.as_ref().and_then(|series| series.last_observed_time.as_ref());
    let precise = series.or(event.event_time.as_ref()).map(|time| Time(time.0));
    precise.or_else(|| event.last_timestamp.clone())
}

/// The event's message without its full stop, for use inside a sentence.
pub fn message_of(event: &Event) -> &str {
    event.message.as_deref().unwrap_or_default().trim().trim_end_matches('.')
}
