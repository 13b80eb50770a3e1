//! A cache of the lists that one observation has read from the workspace.

use std::{
    collections::{BTreeMap, HashSet},
    rc::Rc,
};

use serde_json::Value;
use slipway_cloud::only_one;
use slipway_module::{Failure, NOT_YET_KNOWN, text};

use super::{Collection, Offer, Reader};
use crate::Plan;

pub(crate) struct Snapshot {
    lists: BTreeMap<Collection, Vec<Value>>,
    pub(crate) offer: Rc<Offer>,
    /// The ids of the resources that this run has created.
    pub(crate) created: HashSet<String>,
}

impl Snapshot {
    pub(crate) fn new(reader: &Reader) -> Self {
        let created = reader.ledger.receipts().iter().map(|created| created.0.clone()).collect();
        Self { lists: BTreeMap::new(), offer: Rc::default(), created }
    }

    /// Reads a list, unless it is already cached.
    pub(crate) fn load(&mut self, reader: &Reader, collection: &Collection) -> Result<(), Failure> {
        if !self.lists.contains_key(collection) {
            self.lists.insert(collection.clone(), reader.list(collection)?);
        }
        Ok(())
    }

    pub(crate) fn load_offer(&mut self, reader: &Reader) -> Result<(), Failure> {
        self.offer = reader.offer()?;
        Ok(())
    }

    /// Like `load`, but also fetches all fields of the resources that have this name or id.
    pub(crate) fn load_in_full(
        &mut self,
        reader: &Reader,
        collection: &Collection,
        name: &str,
    ) -> Result<(), Failure> {
        self.load(reader, collection)?;
        let list = self.lists.entry(collection.clone()).or_default();
        let named: Vec<_> = list.extract_if(.., |it| collection.has_name_or_id(it, name)).collect();
        for listed in named {
            list.extend(reader.find(collection, &listed)?);
        }
        Ok(())
    }

    pub(crate) fn all(&self, collection: &Collection) -> &[Value] {
        self.lists.get(collection).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn named(&self, collection: &Collection, name: &str) -> Vec<&Value> {
        self.all(collection).iter().filter(|it| collection.has_name_or_id(it, name)).collect()
    }

    /// Looks a resource up by name or id. Fails if several have the name.
    pub(crate) fn find(
        &self,
        collection: &Collection,
        name: &str,
    ) -> Result<Option<&Value>, String> {
        only_one(collection.noun(), name, self.named(collection, name), |it| collection.id(it))
    }

    /// Returns the id of a resource that a step depends on. If it is missing, records that in the
    /// plan and returns a placeholder, because in check mode an earlier task may not have created
    /// it yet.
    pub(crate) fn id_of(
        &self,
        collection: &Collection,
        name: &str,
        plan: &mut Plan,
    ) -> Result<String, String> {
        if let Some(found) = self.find(collection, name)? {
            return Ok(collection.id(found).to_owned());
        }
        let hint = text::nearest(name, self.all(collection).iter().map(|it| collection.name(it)));
        let hint = hint.map(|other| format!(" The nearest name is {other}.")).unwrap_or_default();
        plan.needs(format!(
            "There is no {} {name}: create it, or correct the name.{hint}",
            collection.noun()
        ));
        Ok(NOT_YET_KNOWN.to_owned())
    }
}
