//! Changing a StatefulSet's claim template. That is immutable, so the set is deleted without its
//! pods and claims, and created again.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_kubernetes::{
    client::{Document, Key, Object, Write},
    manage,
};
use slipway_module::{Change, Step, merge};

use super::{Next, Progress, Turn, failure, successor::Successor, wait, write};
use crate::transfer::{scene::Scene, users::WorkloadKind};

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::transfer) struct TemplateChange {
    set: Key,
    template: String,
    /// A merge patch of the template.
    patch: Value,
    /// The old set's uid, and the only copy of its spec once it is deleted.
    prepared: Option<(String, Successor)>,
}

impl TemplateChange {
    pub(in crate::transfer) fn new(set: &Key, template: &str, patch: Value) -> Self {
        Self { set: set.clone(), template: template.to_owned(), patch, prepared: None }
    }

    pub(in crate::transfer) fn manifest(&self, set: &Document) -> Value {
        self.successor(set).manifest
    }

    fn successor(&self, set: &Document) -> Successor {
        let mut successor = Successor::of(set.json());
        let templates = successor.manifest["spec"]["volumeClaimTemplates"].as_array_mut();
        for template in templates.into_iter().flatten() {
            if template["metadata"]["name"] == self.template {
                merge(template, self.patch.clone());
            }
        }
        successor
    }

    pub(super) fn is_past_undoing(&self, scene: &Scene) -> bool {
        let Some((uid, _)) = &self.prepared else { return false };
        scene.sets.get(&self.set).is_none_or(|set| set.uid() != uid || set.is_terminating())
    }
}

impl Turn<'_> {
    pub(super) fn change_template(&mut self, change: &mut TemplateChange) -> Progress {
        let set = self.scene.sets.get(&change.set);
        if let Some((_, successor)) =
            change.prepared.as_ref().filter(|_| change.is_past_undoing(self.scene))
        {
            return match set {
                None => {
                    successor.create::<Document, _>(WorkloadKind::StatefulSet.kind(), &change.set)
                }
                Some(set) if set.is_terminating() => wait(manage::still_terminating(set)),
                Some(set) => successor.restore_managers(set),
            };
        }
        let Some(set) = set.filter(|set| !set.is_terminating()) else {
            return Err(failure(format!("The StatefulSet {} was deleted meanwhile.", change.set)));
        };
        if set.json()["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete" {
            // A sync in flight may give an orphaned claim its owner back, and so have it deleted.
            self.retain_volumes_of(set)?;
        }
        let prepared = Some((set.uid().to_owned(), change.successor(set)));
        if change.prepared != prepared {
            change.prepared = prepared;
            return Err(Next::Save);
        }
        write(Step::new(Change::deletion(set.subject()), Write::orphan(set)))
    }
}
