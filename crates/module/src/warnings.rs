//! Warnings from code that has no access to a plan, such as a client. They are stored process-wide,
//! so that they are reported even if authentication fails and the client is dropped.

use std::{
    collections::BTreeSet,
    mem,
    sync::{Mutex, PoisonError},
};

static WARNINGS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Adds a warning to the run's result.
pub fn warn(warning: String) {
    WARNINGS.lock().unwrap_or_else(PoisonError::into_inner).insert(warning);
}

pub(crate) fn take() -> BTreeSet<String> {
    mem::take(&mut WARNINGS.lock().unwrap_or_else(PoisonError::into_inner))
}
