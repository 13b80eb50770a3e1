//! Caches this run's reads. The run's own writes update the cache, and during a wait, watches keep
//! everything that the latest observation read up to date. So observing again costs no request.

use std::{any::Any, cell::RefCell, collections::HashMap, rc::Rc, task::Context};

use serde_json::Value;

use super::{
    Key,
    cache_entry::{CacheEntry, WatchStatus},
    object_type::{Decoded, ObjectType},
    query::{Query, QueryId, Snapshot},
    reply::Answer,
    transport::Transport,
};

#[derive(Default)]
pub(super) struct Cache {
    entries: RefCell<HashMap<QueryId, CacheEntry>>,
    /// Discovery documents by path. They are leaked, so that a discovered kind can
    /// borrow from them.
    documents: RefCell<HashMap<String, &'static Value>>,
    dry_runs: RefCell<HashMap<String, Answer>>,
}

impl Cache {
    pub(super) fn holds(&self, query: &Query) -> bool {
        self.entries.borrow().contains_key(&query.id())
    }

    pub(super) fn insert(&self, query: Query, snapshot: Snapshot) {
        self.entries.borrow_mut().insert(query.id(), CacheEntry::new(query, snapshot));
    }

    /// Also marks the entry as in use, so that a wait watches it.
    pub(super) fn objects(&self, query: &Query) -> Vec<Rc<dyn Any>> {
        let mut entries = self.entries.borrow_mut();
        let Some(entry) = entries.get_mut(&query.id()) else { return Vec::new() };
        entry.in_use = true;
        entry.snapshot().objects.values().cloned().collect()
    }

    pub(super) fn document(&self, path: &str) -> Option<&'static Value> {
        self.documents.borrow().get(path).copied()
    }

    pub(super) fn insert_document(&self, path: String, document: Value) {
        self.documents.borrow_mut().insert(path, Box::leak(document.into()));
    }

    /// Applies this run's own write. `stored` is the resulting object, or `None` if it was deleted.
    pub(super) fn record(&mut self, object_type: ObjectType, key: &Key, stored: Option<&Decoded>) {
        self.entries.get_mut().retain(|(id, filter), entry| {
            entry.in_use = false;
            if *id != object_type.id() || !filter.covers(key) {
                return true;
            }
            let version = stored.and_then(|it| it.version.as_deref());
            entry.record(key, stored.map(|it| it.object.clone()), version);
            // Drop entries with a selector: only the server knows whether the object matches it.
            !filter.has_selector()
        });
    }

    pub(super) fn dry_run(&self, id: &str) -> Option<Answer> {
        self.dry_runs.borrow().get(id).cloned()
    }

    pub(super) fn insert_dry_run(&self, id: String, answer: Answer) {
        self.dry_runs.borrow_mut().insert(id, answer);
    }

    /// A dry run that passed stays valid, because its id includes the version of the object.
    pub(super) fn clear_objects(&self) {
        self.entries.borrow_mut().clear();
        self.dry_runs.borrow_mut().retain(|_, answer| answer.is_ok());
    }

    pub(super) fn clear(&self) {
        self.entries.borrow_mut().clear();
        self.dry_runs.borrow_mut().clear();
        self.documents.borrow_mut().clear();
    }

    /// The next observation marks the entries that it reads as in use again.
    pub(super) fn mark_all_unused(&mut self) {
        self.entries.get_mut().values_mut().for_each(|entry| entry.in_use = false);
    }

    pub(super) fn drop_unused(&mut self) {
        self.entries.get_mut().retain(|_, entry| entry.in_use);
    }

    pub(super) fn object_count(&self) -> usize {
        self.entries.borrow().values().map(|entry| entry.snapshot().objects.len()).sum()
    }

    pub(super) fn poll_watches(
        &self,
        cx: &mut Context<'_>,
        transport: &Rc<Transport>,
        watch_status: &Rc<WatchStatus>,
    ) {
        for entry in self.entries.borrow_mut().values_mut() {
            entry.poll(cx, transport, watch_status);
        }
    }
}
