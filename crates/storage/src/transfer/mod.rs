//! Moving data: copying files between claims, and giving a volume to another claim.
//!
//! Such work is a transfer: a list of stages in a ConfigMap, which is also the lock. A [`Goal`]
//! designs the list from what is in the cluster, and `stages` carries it out. A run that takes over
//! finishes the current stage if it cannot be undone, and then designs the rest again. A run that
//! fails does the same with no goal, which leaves only the workloads to start.

mod design;
mod goals;
mod marks;
mod mover;
mod record;
mod scene;
mod stages;
mod users;
mod wait;
mod wind_back;

use std::rc::Rc;

use k8s_openapi::api::core::v1::ConfigMap;
use schemars::JsonSchema;
use serde::Deserialize;
use slipway_kubernetes::{
    client::{Key, Object, Objects, Reader},
    manage::Plan,
    values::Image,
    workflow::Lock,
};
use slipway_module::{Failure, Verdict};

use self::{
    design::Design,
    record::{Phase, Record, WORKFLOW},
    scene::Scene,
    stages::Details,
};
pub(crate) use self::{
    design::Goal,
    goals::{ClaimCopy, ClaimTransferOptions, Migration, NamedClaim, SetChange},
    marks::{CopyMark, TRANSFER, TRANSFER_OF, advice_to_remove},
    record::Target,
    wait::Wait,
    wind_back::wind_back,
};

/// The options of every task that may start a transfer.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct TransferOptions {
    /// Allow the module to scale the Deployments and StatefulSets that use the data to zero while
    /// it is moved. They are started again afterwards, also if the task fails or times out.
    /// Without this, a claim that is in use is refused.
    #[serde(default)]
    pub(crate) stop_workloads: bool,
    /// The image of the pod that copies the files. It needs `python3`, version 3.9 or later.
    /// Defaults to `docker.io/library/python:3.13.7-slim-bookworm`.
    pub(crate) image: Option<Image>,
}

/// The state of the transfer for one claim or StatefulSet.
pub(crate) struct Transfer {
    target: Target,
    state: State,
}

enum State {
    /// None is under way. The design has no stages if none is needed.
    Idle(Box<Design>),
    Theirs(Rc<ConfigMap>, Record),
    Ours(Box<Held>),
}

/// A transfer whose lock this run holds.
struct Held {
    lock: Rc<ConfigMap>,
    record: Record,
    scene: Scene,
    details: Details,
    /// The stages that are to replace those of the record.
    design: Option<Design>,
    is_winding_back: bool,
}

impl Transfer {
    /// `goal` is `None` if the target is already as the task wants it.
    pub(crate) fn read(
        reader: &Reader,
        target: Target,
        goal: Option<&dyn Goal>,
    ) -> Result<Self, Failure> {
        let state = match read_lock(reader, &target.lock)? {
            None => State::Idle(Design::read(reader, &target, goal, &[])?.into()),
            Some((lock, record)) if !is_ours(&lock) => State::Theirs(lock, record),
            Some((lock, record)) => {
                let mut held = Held::read(reader, &target, lock, record)?;
                if held.record.phase == Phase::Designing && !held.is_past_undoing() {
                    held.design = Some(Design::read(reader, &target, goal, &held.record.stopped)?);
                }
                State::Ours(held.into())
            }
        };
        Ok(Self { target, state })
    }

    /// Whether there is nothing to do or to object to.
    pub(crate) fn is_settled(&self) -> bool {
        matches!(&self.state, State::Idle(design) if design.is_empty())
    }

    pub(crate) fn is_under_way(&self) -> bool {
        !matches!(self.state, State::Idle(_))
    }

    /// Whether this run is carrying out stages that it designed itself.
    pub(crate) fn is_running(&self) -> bool {
        matches!(&self.state, State::Ours(held) if held.record.phase == Phase::Running)
    }

    pub(crate) fn is_ours(&self) -> bool {
        matches!(self.state, State::Ours(_))
    }

    /// Its steps come after those that the plan already has.
    pub(crate) fn plan(&self, plan: &mut Plan) {
        plan.next_stage();
        match &self.state {
            State::Idle(design) => {
                design.object(plan);
                if !design.stages.is_empty() {
                    let delays = design.delays.iter().cloned().map(Verdict::Pending);
                    plan.queue(&delays.collect::<Vec<_>>(), [self.target.locking()]);
                    design.stages.iter().for_each(|stage| stage.foresee(plan));
                }
            }
            State::Theirs(lock, record) => {
                let subject = self.target.subject.clone();
                plan.push(WORKFLOW.take_over(&**lock, &record.resumed(), subject, "transfer"));
                record.stages.iter().for_each(|stage| stage.foresee(plan));
            }
            State::Ours(held) => held.plan(&self.target, plan),
        }
    }
}

impl Held {
    fn read(
        reader: &Reader,
        target: &Target,
        lock: Rc<ConfigMap>,
        record: Record,
    ) -> Result<Self, Failure> {
        let scene = Scene::read(reader, target, &record.namespaces)?;
        let details = Details::read(reader, &lock, &record)?;
        Ok(Self { lock, record, scene, details, design: None, is_winding_back: false })
    }

    fn is_past_undoing(&self) -> bool {
        self.record.stages.front().is_some_and(|stage| stage.work.is_past_undoing(&self.scene))
    }

    fn plan(&self, target: &Target, plan: &mut Plan) {
        match &self.design {
            Some(design) => {
                design.object(plan);
                // A wait here could keep an interrupted run's workloads stopped.
                for delay in &design.delays {
                    plan.needs(format!("{delay} Run again once it is ready."));
                }
                let phase = if self.is_winding_back { Phase::WindingBack } else { Phase::Running };
                plan.push(self.record.redesigned(design, phase).saving(&self.lock));
            }
            None => stages::plan(self, target, plan),
        }
    }
}

fn read_lock(reader: &Reader, key: &Key) -> Result<Option<(Rc<ConfigMap>, Record)>, Failure> {
    let locks: Objects<ConfigMap> = reader.get_all([key])?;
    let Some(lock) = locks.get_shared(key) else { return Ok(None) };
    match WORKFLOW.record(&*lock) {
        Some(record) => Ok(Some((lock, record))),
        None => Err(Failure::new(format!(
            "Cannot read the record of a transfer in {}. If a later release of this collection \
             wrote it, finish the transfer with that release.",
            lock.subject(),
        ))),
    }
}

fn is_ours(lock: &ConfigMap) -> bool {
    matches!(Lock::of(Some(lock)), Lock::Ours(_))
}
