//! Deleting a snapshot: what still needs it, and what happens to its data.

use std::collections::{BTreeSet, HashMap};

use slipway_kubernetes::{
    client::{IfPermitted, Key, Object, Objects, Reader, Typed, Write},
    manage::{self, Plan},
};
use slipway_module::{Failure, Step, Verdict, text};

use super::{Snapshot, SnapshotOptions, stored::Content};
use crate::{claim::Claim, snapshot_class::DeletionPolicy};

#[derive(Debug, Default)]
pub(super) struct Dependents {
    /// The names of the claims that are being restored from each snapshot, if claims could be listed.
    restores: Option<HashMap<Key, Vec<String>>>,
    contents: Objects<Content>,
}

impl Dependents {
    pub(super) fn read(reader: &Reader, snapshots: &[&Snapshot]) -> Result<Self, Failure> {
        let namespaces: BTreeSet<String> =
            snapshots.iter().filter_map(|it| it.key().namespace).collect();
        let to_delete = snapshots.iter().filter(|it| !it.is_terminating());
        let contents: Vec<Key> = to_delete.filter_map(|it| it.content()).collect();
        reader.together(|| {
            let claims: Objects<Claim> = reader.list_in(&namespaces, None).if_permitted()?;
            Ok(Self {
                restores: claims.is_known().then(|| restores(&claims)),
                contents: reader.get_all(&contents).if_permitted()?,
            })
        })
    }

    pub(super) fn delete(
        &self,
        snapshot: &Snapshot,
        options: &SnapshotOptions,
        plan: &mut Plan,
    ) -> Option<Step<Write>> {
        if snapshot.is_terminating() {
            return None;
        }
        let cannot = |why: &str| format!("Cannot delete {}: {why}.", snapshot.subject());
        if let Some(named) = options.claim(&snapshot.key())
            && snapshot.claim().as_ref() != Some(&named)
        {
            plan.refuse(cannot(&format!(
                "it was not taken of claim {named}. To delete it anyway, omit claim"
            )));
        }
        if !options.force {
            if self.restores.is_none() {
                plan.refuse(cannot(
                    "this account may not list claims, so it is not known whether one is being \
                     restored from it. Grant that right, or set force",
                ));
            }
            if let Some(claims) = self.restored_from(snapshot) {
                plan.needs(cannot(&format!(
                    "it is the data_source of the Pending {claims}, and a restore may never \
                     finish once its snapshot is being deleted. Wait until it has finished, or \
                     delete the claim"
                )));
            }
            if let Some(group) = snapshot.group() {
                plan.needs(cannot(&format!(
                    "it is part of VolumeGroupSnapshot {group}. Delete that group instead"
                )));
            }
        }
        Some(manage::delete(snapshot).with_consequence(self.fate_of_data(snapshot)))
    }

    /// Explains why a snapshot that is being deleted still exists.
    pub(super) fn why_left(&self, snapshot: &Snapshot) -> String {
        match self.restored_from(snapshot) {
            Some(claims) => format!(
                "The {} is being deleted, but is still the data_source of the Pending {claims}.",
                snapshot.subject(),
            ),
            None => format!(
                "{} If this persists, check that the snapshot controller and the driver are running.",
                manage::still_terminating(snapshot),
            ),
        }
    }

    fn restored_from(&self, snapshot: &Snapshot) -> Option<String> {
        Some(text::named("claim", self.restores.as_ref()?.get(&snapshot.key())?))
    }

    /// The content's policy decides. The class may have had another one when the snapshot was taken.
    fn fate_of_data(&self, snapshot: &Snapshot) -> Verdict {
        let Some(key) = snapshot.content() else { return Verdict::Done };
        let data = format!("The data of {}", snapshot.subject());
        match self.contents.get(&key).map(|content| content.spec.deletion_policy) {
            Some(DeletionPolicy::Delete) => Verdict::DoneWithWarning(format!(
                "{data} is erased with it: its deletion policy is Delete."
            )),
            Some(DeletionPolicy::Retain) => Verdict::DoneWithNote(format!(
                "{data} is kept in {}: its deletion policy is Retain.",
                key.subject::<Content>(),
            )),
            None if self.contents.is_known() => Verdict::Done,
            None => Verdict::DoneWithWarning(format!(
                "{data} may be erased with it: this account may not read the deletion policy of {}.",
                key.subject::<Content>(),
            )),
        }
    }
}

/// As the controller sees it, a claim is being restored for as long as it is Pending.
fn restores(claims: &Objects<Claim>) -> HashMap<Key, Vec<String>> {
    let mut restores = HashMap::<_, Vec<_>>::new();
    for claim in claims.iter() {
        let is_pending =
            claim.status.as_ref().and_then(|it| it.phase.as_deref()) == Some("Pending");
        if let Some(source) = claim.spec.as_ref().and_then(|spec| spec.data_source.as_ref())
            && (source.api_group.as_deref().unwrap_or_default(), &*source.kind)
                == Snapshot::KIND.id()
            && is_pending
            && !claim.is_terminating()
        {
            let snapshot = Key { name: source.name.clone(), ..claim.key() };
            restores.entry(snapshot).or_default().push(claim.name().to_owned());
        }
    }
    restores
}
