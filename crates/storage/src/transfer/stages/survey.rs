//! Looking at the claims before anything is stopped or copied.

use serde::{Deserialize, Serialize};
use slipway_kubernetes::client::{Key, Object};
use slipway_module::text;

use super::{Progress, Source, Turn, Work, annotate, failure, write};
use crate::{
    claim::{Claim, is_bound},
    transfer::{
        marks::WAS_EMPTY,
        mover::{Amount, Findings},
    },
    volume,
};

/// Checks, without writing a file, that the data fits and that nothing would be lost.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::transfer) struct Survey {
    pub(in crate::transfer) source: Option<Source>,
    /// Without a source, it must have room for what the last survey measured.
    pub(in crate::transfer) destination: Option<Key>,
    /// The size of a volume that does not exist yet, or that may not enforce its size.
    pub(in crate::transfer) most_bytes: Option<u64>,
    pub(in crate::transfer) overwrite: bool,
}

impl Survey {
    pub(in crate::transfer) fn claims(&self) -> Vec<&Key> {
        self.source.iter().filter_map(Source::claim).chain(&self.destination).collect()
    }
}

impl Turn<'_> {
    pub(super) fn survey(&mut self, survey: &Survey) -> Progress {
        let Survey { source, destination, most_bytes, overwrite } = survey;
        let claims = survey.claims();
        if !self.scene.can_mount_while_in_use(&claims) {
            claims.iter().try_for_each(|claim| self.await_unused(claim))?;
        }
        let destination = destination.as_ref().map(|key| self.claim(key)).transpose()?;
        let key = destination.map(Object::key);
        let mut job = self.job("survey", source.as_ref(), key.as_ref(), *overwrite)?;
        job.node = self.scene.nodes_holding(claims.iter().copied()).pop_first();
        if !destination.is_none_or(is_bound) {
            // A volume that waits for a pod is made where this one runs.
            job.node = job.node.or_else(|| self.scene.node_of(claims[0]));
        }
        let names = text::named("claim", &claims);
        let findings = self.run(&job, &format!("checks {names}"))?;
        if source.is_some() {
            self.record.amount = findings.amount;
        }
        if let Some(destination) = destination {
            self.check_contents(survey, destination, &findings)?;
        }
        self.check_room(most_bytes.or(findings.room_for_bytes), findings.room_for_files)?;
        if findings.is_equal && destination.is_some_and(|it| !self.scene.is_ours(it)) {
            self.record.stages.retain(|stage| matches!(stage.work, Work::Mark { .. }));
            self.note_equal(*overwrite);
        }
        Ok(())
    }

    fn check_contents(&self, survey: &Survey, claim: &Claim, findings: &Findings) -> Progress {
        let (subject, purpose) = (claim.subject(), &self.target.purpose);
        if self.scene.is_ours(claim) {
            if !findings.is_empty && claim.annotation(WAS_EMPTY).is_none() {
                // They are someone's, and would go with the scratch claim.
                if let Some(volume) = self.scene.volume_of(claim).filter(|it| it.erases_data()) {
                    return write(volume::protection(volume, volume.subject()));
                }
                return Err(failure(format!(
                    "Cannot make the {purpose}: the new volume, of {subject}, already holds files. \
                     Use an empty one."
                )));
            }
            return annotate(claim, WAS_EMPTY, "true");
        }
        // Without the source, an interrupted run's complete copy looks foreign. The copy checks too.
        let is_certain = survey.source.is_some() || !self.record.is_resumed;
        match findings.foreign_file.as_ref().filter(|_| is_certain) {
            Some(file) => Err(failure(format!(
                "Cannot make the {purpose}: {subject} holds other files, such as {file}. Choose another \
                 destination, or set overwrite: true to replace them."
            ))),
            None => Ok(()),
        }
    }

    fn check_room(&self, room_for_bytes: Option<u64>, room_for_files: Option<u64>) -> Progress {
        let Amount { bytes, files } = self.record.amount;
        let of_inodes = room_for_files.filter(|room| *room < files).map(|room| {
            format!("the data has {files} files, and there are {room} inodes. Give a larger size")
        });
        match room_for_bytes.and_then(|room| lack_of_space(bytes, room)).or(of_inodes) {
            Some(why) => Err(failure(format!("Cannot make the {}: {why}.", self.target.purpose))),
            None => Ok(()),
        }
    }
}

pub(in crate::transfer) fn lack_of_space(bytes: u64, room: u64) -> Option<String> {
    (room < bytes).then(|| {
        let (needed, room) = (bytes.div_ceil(1 << 20), room >> 20);
        format!("the data needs {needed} MiB, and there is room for {room} MiB. Give a larger size")
    })
}
