//! Copying the files, and recording that it was done.

use serde::{Deserialize, Serialize};
use serde_json::json;
use slipway_kubernetes::client::{Key, Object};

use super::{Progress, Source, Survey, Turn, Work, annotate, patch};
use crate::{
    transfer::{
        marks::{COPY, CopyMark},
        mover::Amount,
    },
    workloads::pod_names,
};

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::transfer) struct Copying {
    pub(in crate::transfer) source: Source,
    pub(in crate::transfer) destination: Key,
    pub(in crate::transfer) overwrite: bool,
    pub(in crate::transfer) allow_in_use: bool,
}

impl Copying {
    pub(in crate::transfer) fn new(source: Source, destination: &Key) -> Self {
        Self { source, destination: destination.clone(), overwrite: false, allow_in_use: false }
    }

    pub(super) fn claims(&self) -> Vec<&Key> {
        self.source.claim().into_iter().chain([&self.destination]).collect()
    }

    pub(in crate::transfer) fn survey(&self) -> Survey {
        let (source, destination) = (Some(self.source.clone()), Some(self.destination.clone()));
        Survey { source, destination, most_bytes: None, overwrite: self.overwrite }
    }
}

impl Turn<'_> {
    pub(super) fn copy(&mut self, copy: &Copying) -> Progress {
        let Copying { source, destination, overwrite, allow_in_use } = copy;
        let unused = source.claim().filter(|_| !allow_in_use).into_iter().chain([destination]);
        for claim in unused {
            self.await_unused(claim).map_err(|next| {
                // Even a pod that is stopping may have written since the copy began.
                let pods = self.scene.users(claim).pods;
                let has_begun = self.details.mover.is_some() && !pods.is_empty();
                if has_begun { self.disturbed(claim, &pod_names(pods)) } else { next }
            })?;
        }
        let claim = self.claim(destination)?;
        if claim.annotation(COPY).is_some() {
            // From here on, it is no longer the copy that was verified.
            return patch(claim, COPY, json!({"metadata": {"annotations": {COPY: null}}}));
        }
        let mut job = self.job("copy", Some(source), Some(destination), *overwrite)?;
        job.arguments.extend(allow_in_use.then(|| "--live".to_owned()));
        job.node = self.scene.nodes_holding(source.claim()).pop_first();
        let doing = format!("copies {} to claim {destination}", source.subject());
        let findings = self.run(&job, &doing)?;
        self.record.amount = findings.amount;
        for stage in &self.record.stages {
            if let Work::Swap(swap) = &stage.work
                && Some(&swap.claim) == source.claim()
            {
                self.record.copied.extend(swap.replaces.clone());
            }
        }
        if findings.source_has_changed {
            self.warnings.push(format!(
                "Something wrote to {} while it was copied, so the copy may not be of one moment. \
                 For one that is, set stop_workloads in place of allow_in_use.",
                source.subject(),
            ));
        }
        if findings.is_equal && !self.scene.is_ours(claim) {
            self.note_equal(*overwrite);
        }
        Ok(())
    }

    /// With `overwrite`, finding the two equal is no change.
    pub(super) fn note_equal(&mut self, overwrite: bool) {
        let stages = self.record.stages.iter_mut();
        for stage in stages.filter(|stage| overwrite && matches!(stage.work, Work::Mark { .. })) {
            stage.report = None;
        }
    }

    pub(super) fn mark(&self, claim: &Key, source: &Key) -> Progress {
        let Amount { bytes, files } = self.record.amount;
        let mark = CopyMark { source: source.to_string(), bytes, files };
        annotate(self.claim(claim)?, COPY, &json!(mark).to_string())
    }
}
