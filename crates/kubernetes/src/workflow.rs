//! A sequence of writes that only one run may perform at a time, and that a later run can finish.
//!
//! The lock is an object in the cluster. Creating it acquires the lock, and deleting it releases
//! the lock. Its annotations name the run that holds it and record the progress. If it does not
//! change for the length of its lease, its holder is presumed dead and another run takes it over.

use std::{
    marker::PhantomData,
    process,
    sync::LazyLock,
    time::{Duration, SystemTime},
};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use slipway_module::{Change, Step, View};

use crate::client::{Object, Write};

/// This annotation is stored in users' clusters: never change it.
const HOLDER: &str = "slipway.infra/held-by";

static THIS_RUN: LazyLock<String> = LazyLock::new(|| {
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("{:x}{:x}", since_1970.as_nanos(), process::id())
});

pub struct Workflow<Record> {
    /// The annotation that holds the progress record, as JSON.
    annotation: &'static str,
    lease: Duration,
    record: PhantomData<Record>,
}

pub enum Lock<'a, K> {
    Free,
    Ours(&'a K),
    Theirs(&'a K),
}

impl<'a, K: Object> Lock<'a, K> {
    pub fn of(object: Option<&'a K>) -> Self {
        match object {
            None => Self::Free,
            Some(lock) if lock.annotation(HOLDER) == Some(&THIS_RUN) => Self::Ours(lock),
            Some(lock) => Self::Theirs(lock),
        }
    }
}

impl<Record: Serialize + DeserializeOwned> Workflow<Record> {
    pub const fn new(annotation: &'static str, lease: Duration) -> Self {
        Self { annotation, lease, record: PhantomData }
    }

    /// The annotations that make an object this run's lock.
    pub fn annotations(&self, record: &Record) -> [(&'static str, String); 2] {
        [(HOLDER, THIS_RUN.clone()), (self.annotation, json!(record).to_string())]
    }

    pub fn record(&self, lock: &impl Object) -> Option<Record> {
        serde_json::from_str(lock.annotation(self.annotation)?).ok()
    }

    /// Takes over the lock once its lease expires. The lease restarts whenever the
    /// lock changes. If several runs wait, only one succeeds. `work` names the
    /// workflow in the diff and progress lines.
    pub fn take_over(
        &self,
        lock: &impl Object,
        record: &Record,
        subject: String,
        work: &str,
    ) -> Step<Write> {
        let why = format!("Another run is working on the {work} of {subject}.");
        let patch =
            json!({"metadata": {"annotations": Value::from_iter(self.annotations(record))}});
        let version = lock.metadata().resource_version.clone().unwrap_or_default();
        Step::new(resumption(subject, work), Write::patch(lock, patch))
            .for_part(version)
            .delayed(self.lease, why)
    }
}

/// The diff entry for finishing the work of an interrupted run.
pub fn resumption(subject: String, work: &str) -> Change {
    let view = |stage: &str| View::from_iter([(work.to_owned(), stage.into())]);
    Change { subject, before: view("interrupted"), after: view("ended") }
}
