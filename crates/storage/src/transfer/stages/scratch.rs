//! Scratch claims, which hold a new volume until it is given to its heir.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Key, Object},
    manage::{self, Metadata, ObjectSettings},
};

use super::{Progress, Turn, failure, swap::reserve, wait, write};
use crate::{
    claim::{Claim, ClaimSettings},
    transfer::marks::WAS_EMPTY,
    volume::{self, Ownership, ReclaimPolicy},
};

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::transfer) struct Scratch {
    pub(in crate::transfer) claim: Key,
    pub(in crate::transfer) heir: Key,
    pub(in crate::transfer) labels: BTreeMap<String, String>,
    pub(in crate::transfer) manifest: Value,
}

impl Turn<'_> {
    pub(super) fn create(
        &self,
        Scratch { claim: key, heir, labels, manifest }: &Scratch,
    ) -> Progress {
        match self.scene.claims.get(key) {
            Some(claim) if claim.is_terminating() => return wait(manage::still_terminating(claim)),
            Some(claim) if self.scene.is_ours(claim) => return Ok(()),
            Some(_) => return Err(failure(format!("The claim {key} is in the way. Rename it."))),
            None => {}
        }
        let settings = ClaimSettings::of(&Claim::deserialize(manifest).unwrap_or_default());
        let named = settings.volume_name.as_deref().and_then(|name| self.scene.volume(name));
        if let Some(volume) = named.filter(|it| it.ownership() == Ownership::Reserved(heir.clone()))
        {
            return reserve(volume, key);
        }
        let metadata = Metadata::deserialize(json!({"labels": labels})).unwrap_or_default();
        write(manage::create(key, &settings, &metadata))
    }

    pub(super) fn discard(&self, key: &Key) -> Progress {
        let Some(claim) = self.scene.claims.get(key) else { return Ok(()) };
        let users = self.scene.users(key);
        if !users.active().is_empty() || !users.finished.is_empty() {
            return Ok(());
        }
        if claim.is_terminating() {
            return wait(manage::still_terminating(claim));
        }
        if let Some(volume) = self.scene.volume_of(claim) {
            // It may have been bound to a volume, or to a directory, with someone's data.
            let holds_only_copies = claim.annotation(WAS_EMPTY).is_some()
                || ClaimSettings::of(claim).data_source.is_some();
            let may_erase = holds_only_copies && volume.provisioner().is_some();
            let policy = if may_erase { ReclaimPolicy::Delete } else { ReclaimPolicy::Retain };
            if volume.reclaim_policy() != policy {
                return write(volume::policy_change(volume, policy, volume.subject()));
            }
        }
        write(manage::delete(claim))
    }
}
