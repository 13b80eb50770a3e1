//! The volumes that a claim could get, indexed so that no claim looks at them all.

use std::{cmp::Ordering, collections::HashMap, rc::Rc};

use slipway_kubernetes::{
    client::{Key, Objects},
    values::Selector,
};
use slipway_module::{fields, text};

use super::ClaimSettings;
use crate::volume::Volume;

/// Volumes that differ only in size, labels and owner: the taken ones, then the free by size.
type Group = Vec<Rc<Volume>>;
/// A class, and a label's key and value or else nothing.
type Heading = (String, Option<(String, String)>);

#[derive(Debug, Default)]
pub(super) struct Offers {
    by_claim: HashMap<Key, Vec<Rc<Volume>>>,
    groups: HashMap<Heading, Vec<Group>>,
}

impl Offers {
    pub(super) fn new(volumes: &Objects<Volume>) -> Self {
        let mut in_order: Vec<&Rc<Volume>> = volumes.shared().collect();
        in_order.sort_by(|a, b| {
            (a.is_free(), a.size()).partial_cmp(&(b.is_free(), b.size())).unwrap_or(Ordering::Equal)
        });
        let mut offers = Self::default();
        for volume in in_order {
            if let Some(claim) = volume.claim() {
                offers.by_claim.entry(claim).or_default().push(volume.clone());
            }
            let labels = volume.metadata.labels.iter().flatten();
            for label in labels.map(|(key, value)| Some((key.clone(), value.clone()))).chain([None])
            {
                let groups =
                    offers.groups.entry((volume.class_name().to_owned(), label)).or_default();
                match groups.iter_mut().find(|group| is_alike(&group[0], volume)) {
                    Some(group) => group.push(volume.clone()),
                    None => groups.push(vec![volume.clone()]),
                }
            }
        }
        offers
    }

    /// Those that refer to a claim of this name.
    pub(super) fn naming(&self, claim: &Key) -> impl Iterator<Item = &Volume> {
        self.by_claim.get(claim).into_iter().flatten().map(Rc::as_ref)
    }

    pub(super) fn has_class(&self, class: &str) -> bool {
        !self.under(class, None).is_empty()
    }

    /// The smallest free volume that fits, as the controller would choose.
    pub(super) fn free_for(&self, claim: &ClaimSettings) -> Option<&Volume> {
        let any_size = ClaimSettings { size: None, ..claim.clone() };
        let suitable =
            self.groups_for(claim).filter(|group| misfit(&any_size, &group[0]).is_none());
        let smallest = suitable.filter_map(|group| {
            let start =
                group.partition_point(|it| !it.is_free() || it.size() < claim.size.as_ref());
            group[start..].iter().find(|volume| selects(claim, volume))
        });
        smallest
            .min_by(|a, b| a.size().partial_cmp(&b.size()).unwrap_or(Ordering::Equal))
            .map(Rc::as_ref)
    }

    /// Those of the claim's class that its selector matches, the most promising first.
    pub(super) fn selected_by<'a>(
        &'a self,
        claim: &'a ClaimSettings,
    ) -> impl Iterator<Item = &'a Volume> {
        let volumes = self.groups_for(claim).flat_map(|group| group.iter().rev());
        volumes.map(Rc::as_ref).filter(|volume| selects(claim, volume))
    }

    /// Goes by whichever of the selector's labels the fewest volumes have.
    fn groups_for(&self, claim: &ClaimSettings) -> impl Iterator<Item = &Group> + use<'_> {
        let class = claim.storage_class.as_deref().unwrap_or_default();
        let labelled =
            claim.selector.iter().flat_map(Selector::required_labels).map(|(key, values)| {
                values
                    .into_iter()
                    .flat_map(|value| self.under(class, Some((key, value))))
                    .collect::<Vec<_>>()
            });
        let fewest =
            labelled.min_by_key(|groups| groups.iter().map(|group| group.len()).sum::<usize>());
        fewest.unwrap_or_else(|| self.under(class, None).iter().collect()).into_iter()
    }

    fn under(&self, class: &str, label: Option<(&str, &str)>) -> &[Group] {
        let label = label.map(|(key, value)| (key.to_owned(), value.to_owned()));
        self.groups.get(&(class.to_owned(), label)).map_or(&[], Vec::as_slice)
    }
}

fn is_alike(a: &Volume, b: &Volume) -> bool {
    a.spec.access_modes == b.spec.access_modes
        && a.spec.volume_mode == b.spec.volume_mode
        && a.spec.volume_attributes_class_name == b.spec.volume_attributes_class_name
}

fn selects(claim: &ClaimSettings, volume: &Volume) -> bool {
    claim.selector.as_ref().is_none_or(|selector| selector.matches(volume.metadata.labels.as_ref()))
}

/// How a volume falls short of a claim, in the fields that the claim gives.
pub(crate) fn misfit(claim: &ClaimSettings, volume: &Volume) -> Option<String> {
    let (spec, size) = (&volume.spec, claim.size.as_ref());
    let mode = claim.volume_mode.unwrap_or_default();
    let attributes = claim.volume_attributes_class.as_deref().unwrap_or_default();
    let modes = claim.access_modes.as_ref().filter(|modes| !modes.is_subset(&spec.access_modes));
    let class = claim.storage_class.as_deref().filter(|class| *class != volume.class_name());
    let misfits = [
        (size > volume.size()).then(|| contrast("size", &size, &volume.size())),
        modes.map(|modes| contrast("access_modes", modes, &spec.access_modes)),
        class.map(|class| contrast("storage_class", &class, &volume.class_name())),
        (mode != spec.volume_mode).then(|| contrast("volume_mode", &mode, &spec.volume_mode)),
        (attributes != spec.volume_attributes_class_name).then(|| {
            contrast("volume_attributes_class", &attributes, &&*spec.volume_attributes_class_name)
        }),
    ];
    let misfits: Vec<String> = misfits.into_iter().flatten().collect();
    (!misfits.is_empty()).then(|| misfits.join("; "))
}

fn contrast<T: serde::Serialize>(field: &str, claim: &T, volume: &T) -> String {
    let [claim, volume] = [claim, volume].map(|value| text::value(&fields::show(value)));
    format!("the claim asks for {field} {claim} but the volume has {volume}")
}
