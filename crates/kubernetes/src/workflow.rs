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
/// Its value means nothing: any change to the lock restarts the lease.
const RENEWAL: &str = "slipway.infra/renewed";
const RENEWALS_PER_LEASE: u32 = 4;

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
        Step::new(resumption(subject, work), self.store(lock, record).then_read_afresh())
            .for_part(version(lock))
            .delayed(self.lease, why)
    }

    /// Stores the record, unless another run has taken the lock over.
    pub fn store(&self, lock: &impl Object, record: &Record) -> Write {
        let annotations = Value::from_iter(self.annotations(record));
        Write::patch(lock, json!({"metadata": {"annotations": annotations}}))
    }

    /// Keeps the lock during a wait that may outlast the lease. `why` is the reason for the wait.
    pub fn renew(&self, lock: &impl Object, why: String) -> Step<Write> {
        let patch = json!({"metadata": {"annotations": {RENEWAL: version(lock)}}});
        Step::new(revision(lock), Write::patch(lock, patch))
            .for_part(version(lock))
            .delayed(self.lease / RENEWALS_PER_LEASE, why)
            .as_preparation()
    }
}

/// Identifies one write to the lock, so that many of them do not count as a repeated change.
pub fn revision(lock: &impl Object) -> Change {
    let after = View::from_iter([("record".to_owned(), version(lock).into())]);
    Change { subject: lock.subject(), before: View::new(), after }
}

fn version(lock: &impl Object) -> String {
    lock.metadata().resource_version.clone().unwrap_or_default()
}

/// The diff entry for finishing the work of an interrupted run.
pub fn resumption(subject: String, work: &str) -> Change {
    let view = |stage: &str| View::from_iter([(work.to_owned(), stage.into())]);
    Change { subject, before: view("interrupted"), after: view("ended") }
}
