use std::{collections::BTreeMap, rc::Rc};

use super::{Key, Object};

/// The result of a read. The default value means that the read was skipped or forbidden.
#[derive(Debug)]
pub struct Objects<K>(Option<BTreeMap<Key, Rc<K>>>);

impl<K> Default for Objects<K> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K> Objects<K> {
    pub fn is_known(&self) -> bool {
        self.0.is_some()
    }

    pub fn get(&self, key: &Key) -> Option<&K> {
        self.0.as_ref()?.get(key).map(Rc::as_ref)
    }

    /// Whether the object is known not to exist.
    pub fn lacks(&self, key: &Key) -> bool {
        self.is_known() && self.get(key).is_none()
    }

    pub fn get_shared(&self, key: &Key) -> Option<Rc<K>> {
        self.0.as_ref()?.get(key).cloned()
    }

    pub fn iter(&self) -> impl Iterator<Item = &K> {
        self.shared().map(Rc::as_ref)
    }

    pub fn shared(&self) -> impl Iterator<Item = &Rc<K>> {
        self.0.iter().flat_map(BTreeMap::values)
    }
}

impl<K: Object> FromIterator<Rc<K>> for Objects<K> {
    fn from_iter<I: IntoIterator<Item = Rc<K>>>(objects: I) -> Self {
        Self(Some(objects.into_iter().map(|object| (object.key(), object)).collect()))
    }
}
