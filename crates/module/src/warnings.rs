//! Warnings from code that has no plan to put them in, such as a client. They are process-wide, so
//! that they are reported even if signing in fails and no client is left.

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
