//! `moved_from`: a claim takes over another claim's volume.

use std::collections::BTreeSet;

use serde_json::json;
use slipway_kubernetes::{
    client::{Key, Object, PatchType, Typed, Verb},
    manage::ObjectSettings,
};
use slipway_module::{Change, fields::Settings, text};

use super::manifest;
use crate::{
    claim::{Claim, ClaimOptions, ClaimSettings},
    transfer::{
        Goal, TransferOptions,
        design::{Designer, namespaces_of},
        marks::MOVED_FROM,
        record::{Report, Stage},
        stages::{Incoming, Swap, Work, inherited_labels},
        users::Workload,
    },
};

pub(super) struct Move<'a> {
    pub(super) key: &'a Key,
    pub(super) source: Key,
    pub(super) wanted: &'a ClaimOptions,
    pub(super) options: &'a TransferOptions,
}

impl Move<'_> {
    pub(super) fn is_done(&self, claim: Option<&Claim>) -> bool {
        claim.is_some_and(|it| it.annotation(MOVED_FROM) == Some(&self.source.to_string()))
    }

    fn report(&self, settings: &ClaimSettings) -> Report {
        let (key, from) = (self.key, &self.source);
        let mut change = Change::creation(key.subject::<Claim>(), settings.view());
        change.after.insert("moved_from".to_owned(), from.to_string().into());
        Report {
            change,
            sentence: format!("Delete claim {from}, and give its volume to claim {key}."),
        }
    }
}

impl Goal for Move<'_> {
    fn namespaces(&self) -> BTreeSet<String> {
        namespaces_of([self.key, &self.source])
    }

    fn options(&self) -> &TransferOptions {
        self.options
    }

    fn design(&self, designer: &mut Designer<'_>) -> Result<(), String> {
        let (scene, key, from) = (designer.scene, self.key, &self.source);
        if key == from {
            return Err("moved_from names the claim itself. Name the old claim".to_owned());
        }
        let source = scene.claims.get(from);
        match (scene.claims.get(key), source) {
            (Some(_), None) => {
                designer.objections().warn(format!(
                    "The claim {key} was not moved from {from}, which does not exist. Correct \
                     moved_from, or omit it."
                ));
                return Ok(());
            }
            (Some(_), Some(_)) => designer.needs(&format!(
                "it exists already, with a volume of its own. Remove it first, or use pvc_copy to \
                 copy claim {from} into it"
            )),
            (None, _) => designer.require_volumes()?,
        }
        let Some((source, volume)) = source.and_then(|it| Some((it, scene.volume_of(it)?))) else {
            let why = format!(
                "claim {from} does not exist, or has no volume. If it was deleted, take it back \
                 with recover: true first"
            );
            designer.needs_before(&why, self.report(&self.wanted.settings));
            return Ok(());
        };
        if source.is_terminating() {
            return Err(format!(
                "claim {from} is being deleted. Take it back first, with recover: true"
            ));
        }
        let current = ClaimSettings::of(source);
        let differences = current.differences(&self.wanted.settings_for(source));
        if !differences.is_empty() {
            return Err(format!(
                "a move keeps the volume as it is, and cannot change {}. Omit that, and change it \
                 in a later task",
                text::all_of(differences),
            ));
        }
        designer.require_deletable(source);
        let workloads = designer.users_to_stop(&[from], "");
        designer.add_stops(&workloads);
        if !workloads.is_empty() {
            designer.objections().warn(format!(
                "The {} stays at 0 replicas: without claim {from}, it would not start, or would \
                 start with no data. Delete it, or give it the new claim.",
                text::all_of(workloads.iter().map(Workload::subject)),
            ));
        }

        let mut manifest = manifest(&current, self.wanted);
        if self.wanted.metadata.labels.is_none() {
            manifest["metadata"]["labels"] = json!(inherited_labels(source));
        }
        designer.try_write(volume.kind(), &volume.key(), Verb::Patch(PatchType::Merge), json!({}));
        if key.namespace != from.namespace {
            // Within a namespace, the old claim's deletion frees the quota that the new one needs.
            designer.try_creation(Claim::KIND, key, manifest.clone());
        }
        let mut swap = Swap::new(key, Incoming::From(from.clone()), manifest);
        swap.marks.insert(MOVED_FROM.to_owned(), from.to_string());
        swap.policy = self.wanted.reclaim_policy.map(Into::into);
        swap.strands_workloads = true;
        designer.add(Stage { work: Work::Swap(swap.into()), report: Some(self.report(&current)) });
        Ok(())
    }
}
