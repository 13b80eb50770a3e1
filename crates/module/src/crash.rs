//! The result of a run that panics. A release build has no code for unwinding, which would make it
//! much larger, so the run's journal is out of reach.

use std::{
    fmt::Display,
    sync::atomic::{AtomicBool, Ordering},
};

use serde_json::Value;

use crate::{Failure, journal::Journal};

static MAY_HAVE_WRITTEN: AtomicBool = AtomicBool::new(false);

pub(crate) fn note_write() {
    MAY_HAVE_WRITTEN.store(true, Ordering::Relaxed);
}

pub(crate) fn result(module: &str, panic: impl Display) -> Value {
    let mut journal = Journal::default();
    journal.failed_partway = MAY_HAVE_WRITTEN.load(Ordering::Relaxed);
    journal.into_result(Err(Failure::new(format!(
        "The {module} module stopped on a bug of its own. It is safe to run again. Please report \
         it, with the output of -vvv. It {panic}"
    ))))
}
