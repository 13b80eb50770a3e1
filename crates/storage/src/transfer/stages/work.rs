//! The kinds of stage, and what each needs to have read.

use k8s_openapi::api::core::v1::ConfigMap;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Document, Key, Object, Objects, Reader, Typed},
    readiness::ClaimReadiness,
};
use slipway_module::{Failure, Verdict};

use super::{Copying, Scratch, Survey, Swap, TemplateChange};
use crate::{
    claim::{Claim, ClaimDiagnosis},
    transfer::{
        mover::{self, Mover},
        record::{Record, Stage},
        scene::Scene,
        users::Workload,
    },
};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::transfer) enum Work {
    Create(Scratch),
    Discard(Key),
    /// Waits for a scratch claim's volume, which is placed near the pods of `heir`.
    Bind {
        claim: Key,
        heir: Key,
    },
    Survey(Survey),
    Stop(Workload),
    Copy(Copying),
    /// Records on the claim that it holds a copy of `source`.
    Mark {
        claim: Key,
        source: Key,
    },
    Swap(Box<Swap>),
    ChangeTemplate(Box<TemplateChange>),
    Start(Workload),
    AwaitReady(Workload),
}

impl Work {
    /// Whether the stage has begun a deletion, after which the only way out is forward.
    pub(in crate::transfer) fn is_past_undoing(&self, scene: &Scene) -> bool {
        match self {
            Self::Swap(swap) => swap.is_past_undoing(scene),
            Self::ChangeTemplate(change) => change.is_past_undoing(scene),
            _ => false,
        }
    }

    pub(in crate::transfer) fn is_about_to_delete(&self) -> bool {
        matches!(self, Self::Discard(_)) || matches!(self, Self::Swap(swap) if !swap.is_prepared())
    }

    /// The claims that must be bound for the stage to end. A mover runs beside the first.
    fn claims(&self) -> Vec<&Key> {
        match self {
            Self::Bind { claim, .. } => vec![claim],
            Self::Survey(survey) => survey.claims(),
            Self::Copy(copy) => copy.claims(),
            Self::Swap(swap) => vec![&swap.claim],
            _ => Vec::new(),
        }
    }

    fn has_mover(&self) -> bool {
        matches!(self, Self::Bind { .. } | Self::Survey(_) | Self::Copy(_))
    }
}

/// What only the current stage needs to know.
#[derive(Default)]
pub(in crate::transfer) struct Details {
    /// The readiness of each of the stage's claims.
    pub(super) verdicts: Vec<(Key, Verdict)>,
    pub(super) mover_key: Option<Key>,
    pub(super) mover: Option<Mover>,
    /// The claim that is about to be replaced, with the fields that others manage.
    pub(super) whole_claims: Objects<Document>,
}

impl Details {
    pub(in crate::transfer) fn read(
        reader: &Reader,
        lock: &ConfigMap,
        record: &Record,
    ) -> Result<Self, Failure> {
        let Some(Stage { work, .. }) = record.stages.front() else { return Ok(Self::default()) };
        let claims: Vec<Key> = work.claims().into_iter().cloned().collect();
        let name = mover::name(lock.uid(), record.serial);
        let mover_key =
            claims.first().filter(|_| work.has_mover()).map(|it| Key { name, ..it.clone() });
        let to_replace =
            claims.iter().filter(|_| matches!(work, Work::Swap(it) if !it.is_prepared()));
        Ok(Self {
            verdicts: claims
                .iter()
                .cloned()
                .zip(ClaimDiagnosis::assess(reader, &claims)?)
                .collect(),
            mover: mover_key.as_ref().map(|key| Mover::read(reader, key)).transpose()?.flatten(),
            mover_key,
            whole_claims: reader.get_all_of(Claim::KIND, to_replace)?,
        })
    }
}
