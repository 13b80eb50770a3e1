//! Warnings from a client, which has no plan to put them in. They are process-wide because they
//! must outlast a sign-in that fails, which leaves no client to ask for them.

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
