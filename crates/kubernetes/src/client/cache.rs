//! The answers to this run's reads. The run's own writes are folded in, and during a wait watches
//! keep current whatever the latest observation read. So observing again costs no request.

use std::{any::Any, cell::RefCell, collections::HashMap, rc::Rc, task::Context};

use serde_json::Value;

use super::{
    Key,
    feed::{Feed, News},
    form::{Decoded, Form},
    query::{Query, QueryId, Snapshot},
    transport::Transport,
};

#[derive(Default)]
pub(super) struct Cache {
    feeds: RefCell<HashMap<QueryId, Feed>>,
    /// By path. They are kept to the end of the process, so that a discovered kind can borrow from one.
    documents: RefCell<HashMap<String, &'static Value>>,
}

impl Cache {
    pub(super) fn holds(&self, query: &Query) -> bool {
        self.feeds.borrow().contains_key(&query.id())
    }

    pub(super) fn insert(&self, query: Query, snapshot: Snapshot) {
        self.feeds.borrow_mut().insert(query.id(), Feed::new(query, snapshot));
    }

    /// Also marks the answer as worth a watch.
    pub(super) fn objects(&self, query: &Query) -> Vec<Rc<dyn Any>> {
        let mut feeds = self.feeds.borrow_mut();
        let Some(feed) = feeds.get_mut(&query.id()) else { return Vec::new() };
        feed.in_use = true;
        feed.snapshot().objects.values().cloned().collect()
    }

    pub(super) fn document(&self, path: &str) -> Option<&'static Value> {
        self.documents.borrow().get(path).copied()
    }

    pub(super) fn insert_document(&self, path: String, document: Value) {
        self.documents.borrow_mut().insert(path, Box::leak(document.into()));
    }

    /// Folds in our own write: the object as it now is, or `None` if it is gone.
    pub(super) fn record(&mut self, form: Form, key: &Key, stored: Option<&Decoded>) {
        self.feeds.get_mut().retain(|(id, filter), feed| {
            feed.in_use = false;
            if *id != form.id() || !filter.spans(key) {
                return true;
            }
            let version = stored.and_then(|it| it.version.as_deref());
            feed.record(key, stored.map(|it| it.object.clone()), version);
            // Only the server knows whether a selector now matches.
            !filter.has_selector()
        });
    }

    pub(super) fn clear(&mut self) {
        self.feeds.get_mut().clear();
    }

    /// The next observation marks again what it reads.
    pub(super) fn mark_all_unused(&mut self) {
        self.feeds.get_mut().values_mut().for_each(|feed| feed.in_use = false);
    }

    pub(super) fn drop_unused(&mut self) {
        self.feeds.get_mut().retain(|_, feed| feed.in_use);
    }

    pub(super) fn object_count(&self) -> usize {
        self.feeds.borrow().values().map(|feed| feed.snapshot().objects.len()).sum()
    }

    pub(super) fn poll_watches(
        &self,
        cx: &mut Context<'_>,
        transport: &Rc<Transport>,
        news: &Rc<News>,
    ) {
        for feed in self.feeds.borrow_mut().values_mut() {
            feed.poll(cx, transport, news);
        }
    }
}
