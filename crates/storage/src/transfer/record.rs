//! What a transfer stores in its ConfigMap. A later release must be able to finish the transfer, so
//! no field of these types, or of the stages', may be renamed or removed.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use k8s_openapi::api::core::v1::ConfigMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Key, Typed, Write},
    manage::Plan,
    values::fingerprint,
    workflow::{self, Workflow},
};
use slipway_module::{Change, Step, Verdict, View};

use super::{
    design::Design,
    marks::{TRANSFER, TRANSFER_OF},
    mover::Amount,
    stages::Work,
    users::Workload,
};
use crate::{claim::Claim, volume::ReclaimPolicy};

pub(super) const WORKFLOW: Workflow<Record> =
    Workflow::new("slipway.infra/stages", Duration::from_secs(10));

/// The claim or StatefulSet that a transfer changes. It has at most one transfer at a time.
#[derive(Clone)]
pub(crate) struct Target {
    pub(super) lock: Key,
    pub(super) subject: String,
    /// Such as `migration of claim shop/data`.
    pub(super) purpose: String,
}

impl Target {
    /// `purpose` is what precedes the claim's name in a description, such as `migration of`.
    pub(crate) fn claim(key: &Key, purpose: &str) -> Self {
        Self::new("claim", key, key.subject::<Claim>(), purpose)
    }

    pub(crate) fn stateful_set(key: &Key) -> Self {
        Self::new("statefulset", key, format!("StatefulSet {key}"), "change of storage of")
    }

    fn new(kind: &str, key: &Key, subject: String, purpose: &str) -> Self {
        let name = format!("slipway-{kind}-{}-{}", stem(&key.name), fingerprint(&key.name));
        Self { lock: Key { name, ..key.clone() }, purpose: format!("{purpose} {subject}"), subject }
    }

    /// The value of the label `TRANSFER`.
    pub(super) fn id(&self) -> String {
        fingerprint(&self.lock.to_string())
    }

    /// The record starts without stages. They are designed from what is read under the lock.
    pub(super) fn locking(&self) -> Step<Write> {
        let record = WORKFLOW.annotations(&Record::default());
        let annotations = record.into_iter().chain([(TRANSFER_OF, self.purpose.clone())]);
        let metadata =
            json!({"labels": {TRANSFER: self.id()}, "annotations": annotations.collect::<Value>()});
        let write =
            Write::create::<ConfigMap>(ConfigMap::KIND, &self.lock, json!({"metadata": metadata}));
        Step::new(Change::creation(self.subject.clone(), View::new()), write.then_read_afresh())
            .as_preparation()
    }
}

/// As much of a name as leaves room for a prefix and a suffix.
pub(super) fn stem(name: &str) -> &str {
    name.get(..200).unwrap_or(name).trim_end_matches(['-', '.'])
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    pub(super) phase: Phase,
    /// Whether an earlier run began the transfer.
    pub(super) is_resumed: bool,
    pub(super) namespaces: BTreeSet<String>,
    /// The stages that are left. The first is in progress.
    pub(super) stages: VecDeque<Stage>,
    /// Counts the stages that were begun, so that each has its own mover.
    pub(super) serial: u32,
    /// For each namespace, the spec of a mover's pod, without its volumes and arguments.
    pub(super) movers: BTreeMap<String, Value>,
    /// The workloads to start again. Each is listed before it is stopped.
    pub(super) stopped: Vec<Workload>,
    /// The uids of the claims that have been copied, and are yet to get their new volumes.
    pub(super) copied: BTreeSet<String>,
    /// The policy that each volume gets at the end, if a claim is then bound to it.
    pub(super) policies: BTreeMap<String, ReclaimPolicy>,
    /// The size of the data, as a mover last measured it.
    pub(super) amount: Amount,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    #[default]
    Designing,
    Running,
    WindingBack,
}

impl Record {
    pub(super) fn resumed(&self) -> Self {
        Self { phase: Phase::Designing, is_resumed: true, ..self.clone() }
    }

    pub(super) fn redesigned(&self, design: &Design, phase: Phase) -> Self {
        Self {
            phase,
            namespaces: &self.namespaces | &design.namespaces,
            stages: design.stages.iter().cloned().collect(),
            serial: self.serial + 1,
            movers: design.movers.clone(),
            copied: BTreeSet::new(),
            ..self.clone()
        }
    }

    pub(super) fn saving(&self, lock: &ConfigMap) -> Step<Write> {
        let write = WORKFLOW.store(lock, self);
        // A deletion must not rest on a watch that lags.
        let deletes = self.stages.front().is_some_and(|stage| stage.work.is_about_to_delete());
        let write = if deletes { write.then_read_afresh() } else { write };
        Step::new(workflow::revision(lock), write).as_preparation()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Stage {
    pub(super) work: Work,
    /// `None` for a stage that leaves nothing for the user to see.
    pub(super) report: Option<Report>,
}

/// What check mode predicts for a stage, and what a real run says once the stage is done.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Report {
    pub(super) change: Change,
    pub(super) sentence: String,
}

impl Report {
    pub(super) fn step<A>(&self, action: A) -> Step<A> {
        Step::new(self.change.clone(), action)
            .with_consequence(Verdict::DoneWithNote(self.sentence.clone()))
    }
}

impl Stage {
    pub(super) fn unreported(work: Work) -> Self {
        Self { work, report: None }
    }

    pub(super) fn reported(work: Work, change: Change, sentence: String) -> Self {
        Self { work, report: Some(Report { change, sentence }) }
    }

    pub(super) fn foresee(&self, plan: &mut Plan) {
        if let Some(report) = &self.report {
            plan.foresee(report.step(()));
        }
    }
}

/// A change of one field.
pub(super) fn change(subject: String, field: &str, before: Value, after: Value) -> Change {
    let view = |value| View::from_iter([(field.to_owned(), value)]);
    Change { subject, before: view(before), after: view(after) }
}
