//! Saves the round trip between discovering a kind and reading its objects.
//!
//! What an earlier task discovered is only a guess at what to read. Every task still asks the
//! server, because a CustomResourceDefinition can change at any time.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
};

use serde_json::Value;
use slipway_broker::Digest;
use slipway_http::Error;

use super::{IfPermitted, Reader, fetcher::Read, transport::Transport};

#[derive(Default)]
pub(super) struct Guesses {
    are_in_use: Cell<bool>,
    /// By path. `None` if no earlier task has read it.
    documents: RefCell<HashMap<String, Option<&'static Value>>>,
}

impl Guesses {
    pub(super) fn of(&self, path: &str, transport: &Transport) -> Option<&'static Value> {
        if !self.are_in_use.get() {
            return None;
        }
        *self.documents.borrow_mut().entry(path.to_owned()).or_insert_with(|| {
            Some(Box::leak(slipway_broker::recall(Digest::of(&(transport.key(), path)))?))
        })
    }

    pub(super) fn correct(&self, path: &str, document: &Value, transport: &Transport) {
        if self.documents.borrow().get(path).is_some_and(|guess| *guess != Some(document)) {
            slipway_broker::remember(Digest::of(&(transport.key(), path)), document, None);
        }
    }
}

impl Reader {
    /// Runs `guess` only to learn which objects it reads, and then reads them together with the
    /// discovery that it needs. It must not make a read that bypasses the cache.
    pub fn prefetch<T>(&self, guess: impl FnOnce() -> T) -> Result<(), Error> {
        let fetcher = &self.fetcher;
        let Guesses { are_in_use, documents } = &fetcher.guesses;
        if !slipway_broker::is_available() || !documents.borrow().is_empty() {
            return Ok(());
        }
        are_in_use.set(true);
        let (_, reads) = fetcher.collect(guess);
        are_in_use.set(false);
        let guesses = documents.borrow().clone();
        if guesses.values().any(Option::is_none) {
            return Ok(());
        }
        let reads = reads.into_iter().map(|read| match read {
            Read::Objects(query) => Read::Guess(query),
            document => document,
        });
        fetcher.fetch_all(reads.collect(), IfPermitted::if_permitted)?;
        if guesses.iter().any(|(path, guess)| fetcher.cache.document(path) != *guess) {
            fetcher.cache.clear_objects();
        }
        Ok(())
    }
}
