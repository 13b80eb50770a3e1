//! An index of the volumes that claims could bind to, which avoids scanning all volumes for each
//! claim.

use std::{cmp::Ordering, collections::HashMap, rc::Rc};

use slipway_kubernetes::{
    client::{Key, Objects},
    values::Selector,
};
use slipway_module::{fields, text};

use super::ClaimSettings;
use crate::volume::Volume;

/// Volumes that differ only in size, labels and claim. Unavailable volumes come first, then the
/// free ones sorted by size.
type Group = Vec<Rc<Volume>>;
/// A class name, and optionally a label's key and value.
type IndexKey = (String, Option<(String, String)>);

#[derive(Debug, Default)]
pub(super) struct VolumeIndex {
    by_claim: HashMap<Key, Vec<Rc<Volume>>>,
    groups: HashMap<IndexKey, Vec<Group>>,
}

impl VolumeIndex {
    pub(super) fn new(volumes: &Objects<Volume>) -> Self {
        let mut in_order: Vec<&Rc<Volume>> = volumes.shared().collect();
        in_order.sort_by(|a, b| {
            (a.is_free(), a.size()).partial_cmp(&(b.is_free(), b.size())).unwrap_or(Ordering::Equal)
        });
        let mut index = Self::default();
        for volume in in_order {
            if let Some(claim) = volume.claim() {
                index.by_claim.entry(claim).or_default().push(volume.clone());
            }
            let labels = volume.metadata.labels.iter().flatten();
            for label in labels.map(|(key, value)| Some((key.clone(), value.clone()))).chain([None])
            {
                let groups =
                    index.groups.entry((volume.class_name().to_owned(), label)).or_default();
                match groups.iter_mut().find(|group| belong_in_same_group(&group[0], volume)) {
                    Some(group) => group.push(volume.clone()),
                    None => groups.push(vec![volume.clone()]),
                }
            }
        }
        index
    }

    /// The volumes whose `claimRef` names this claim.
    pub(super) fn referring_to(&self, claim: &Key) -> impl Iterator<Item = &Volume> {
        self.by_claim.get(claim).into_iter().flatten().map(Rc::as_ref)
    }

    pub(super) fn has_class(&self, class: &str) -> bool {
        !self.groups_at(class, None).is_empty()
    }

    /// The smallest free volume that fits, as the controller would choose.
    pub(super) fn free_for(&self, claim: &ClaimSettings) -> Option<&Volume> {
        let any_size = ClaimSettings { size: None, ..claim.clone() };
        let suitable =
            self.groups_for(claim).filter(|group| mismatch(&any_size, &group[0]).is_none());
        let smallest = suitable.filter_map(|group| {
            let start =
                group.partition_point(|it| !it.is_free() || it.size() < claim.size.as_ref());
            group[start..].iter().find(|volume| selects(claim, volume))
        });
        smallest
            .min_by(|a, b| a.size().partial_cmp(&b.size()).unwrap_or(Ordering::Equal))
            .map(Rc::as_ref)
    }

    /// The volumes of the claim's class that match its selector, best candidates first.
    pub(super) fn selected_by<'a>(
        &'a self,
        claim: &'a ClaimSettings,
    ) -> impl Iterator<Item = &'a Volume> {
        let volumes = self.groups_for(claim).flat_map(|group| group.iter().rev());
        volumes.map(Rc::as_ref).filter(|volume| selects(claim, volume))
    }

    /// Narrows the search with the selector's required label that the fewest volumes have.
    fn groups_for(&self, claim: &ClaimSettings) -> impl Iterator<Item = &Group> + use<'_> {
        let class = claim.storage_class.as_deref().unwrap_or_default();
        let labelled =
            claim.selector.iter().flat_map(Selector::required_labels).map(|(key, values)| {
                values
                    .into_iter()
                    .flat_map(|value| self.groups_at(class, Some((key, value))))
                    .collect::<Vec<_>>()
            });
        let fewest =
            labelled.min_by_key(|groups| groups.iter().map(|group| group.len()).sum::<usize>());
        fewest.unwrap_or_else(|| self.groups_at(class, None).iter().collect()).into_iter()
    }

    fn groups_at(&self, class: &str, label: Option<(&str, &str)>) -> &[Group] {
        let label = label.map(|(key, value)| (key.to_owned(), value.to_owned()));
        self.groups.get(&(class.to_owned(), label)).map_or(&[], Vec::as_slice)
    }
}

fn belong_in_same_group(a: &Volume, b: &Volume) -> bool {
    a.spec.access_modes == b.spec.access_modes
        && a.spec.volume_mode == b.spec.volume_mode
        && a.spec.volume_attributes_class_name == b.spec.volume_attributes_class_name
}

fn selects(claim: &ClaimSettings, volume: &Volume) -> bool {
    claim.selector.as_ref().is_none_or(|selector| selector.matches(volume.metadata.labels.as_ref()))
}

/// Describes how a volume fails to satisfy the fields that the claim sets, or `None` if it
/// satisfies them.
pub(crate) fn mismatch(claim: &ClaimSettings, volume: &Volume) -> Option<String> {
    let (spec, size) = (&volume.spec, claim.size.as_ref());
    let mode = claim.volume_mode.unwrap_or_default();
    let attributes = claim.volume_attributes_class.as_deref().unwrap_or_default();
    let modes = claim.access_modes.as_ref().filter(|modes| !modes.is_subset(&spec.access_modes));
    let class = claim.storage_class.as_deref().filter(|class| *class != volume.class_name());
    let mismatches = [
        (size > volume.size()).then(|| describe_difference("size", &size, &volume.size())),
        modes.map(|modes| describe_difference("access_modes", modes, &spec.access_modes)),
        class.map(|class| describe_difference("storage_class", &class, &volume.class_name())),
        (mode != spec.volume_mode)
            .then(|| describe_difference("volume_mode", &mode, &spec.volume_mode)),
        (attributes != spec.volume_attributes_class_name).then(|| {
            describe_difference(
                "volume_attributes_class",
                &attributes,
                &&*spec.volume_attributes_class_name,
            )
        }),
    ];
    let mismatches: Vec<String> = mismatches.into_iter().flatten().collect();
    (!mismatches.is_empty()).then(|| mismatches.join("; "))
}

fn describe_difference<T: serde::Serialize>(field: &str, claim: &T, volume: &T) -> String {
    let [claim, volume] = [claim, volume].map(|value| text::value(&fields::show(value)));
    format!("the claim asks for {field} {claim} but the volume has {volume}")
}
