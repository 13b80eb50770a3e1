//! Released volumes: whose data they hold, and how to take it back or delete it.

use std::collections::BTreeSet;

use slipway_kubernetes::client::{Key, Object, Objects};

use super::{Finding, FindingKind, Inventory, transfers};
use crate::{
    class::{Layout, OnDelete},
    volume::{Ownership, REPLACED_BY, Volume},
};

pub(super) fn findings(inventory: &Inventory) -> impl Iterator<Item = Finding> {
    let locations = Locations::of(&inventory.volumes);
    inventory.volumes_in_scope().filter(|it| !it.is_terminating()).filter_map(move |volume| {
        let Ownership::Released(claim) = volume.ownership() else { return None };
        let advice = advice(volume, &claim, inventory, &locations);
        Some(FindingKind::ReleasedVolume.about(volume, &advice))
    })
}

fn advice(
    volume: &Volume,
    claim: &Key,
    inventory: &Inventory,
    locations: &Locations<'_>,
) -> String {
    if volume.erases_data() {
        return format!(
            "Its claim {claim} was deleted and its reclaim policy is not Retain, so its data is \
             due to be erased. To keep what is left, set reclaim_policy: Retain with \
             persistent_volume now. Otherwise, if it stays, check its events and its provisioner."
        );
    }
    if let Some(transfer) = transfers::near(inventory, claim) {
        return format!(
            "It holds data of claim {claim}, and the unfinished {transfer} may need it. Finish \
             that first."
        );
    }
    let (name, disposal) = (volume.name(), disposal(volume, inventory, locations));
    if let Some(successor) = volume.annotation(REPLACED_BY) {
        return format!(
            "It is the former volume of claim {claim}, which a migration or restore replaced with \
             volume {successor}. Once it is no longer needed, {disposal}."
        );
    }
    let replacing =
        inventory.claims.get(claim).map(|_| ", which replaces the new claim of that name");
    format!(
        "It holds the data of the deleted claim {claim}. To take it back, run pvc for that claim \
         with recover: true and volume_name: {name}{}. If it is not needed, {disposal}.",
        replacing.unwrap_or_default(),
    )
}

/// Deleting a volume never erases retained data. Only a provisioner does that, once the policy is
/// `Delete`, and `persistent_volume` refuses that policy for a Released volume.
fn disposal(volume: &Volume, inventory: &Inventory, locations: &Locations<'_>) -> String {
    const REMOVE: &str = "remove it with persistent_volume and state: absent";
    if let Some(other) = locations.sharing_with(volume) {
        return format!("{REMOVE}. Do not erase its data, which includes that of volume {other}");
    }
    let class = inventory.classes.get(&Key::global(volume.class_name()));
    // The NFS provisioner erases only if the class says so, and mistakes a nested directory.
    let provisioner_can_erase = volume.provisioner().is_some()
        && (volume.spec.nfs.is_none()
            || class.is_some_and(|class| {
                Layout::of_class(class, &inventory.classes).is_none_or(|it| {
                    it.on_delete == OnDelete::Delete && !it.may_delete_wrong_directory()
                })
            }));
    if provisioner_can_erase {
        "set its spec.persistentVolumeReclaimPolicy to Delete with k8s. Its provisioner then \
         erases the data and removes the volume"
            .to_owned()
    } else {
        format!("{REMOVE}. That keeps the data, so then erase it on the storage system")
    }
}

/// Where the data of each CSI or NFS volume is, with the volume's name.
struct Locations<'a>(BTreeSet<(String, &'a str)>);

impl<'a> Locations<'a> {
    fn of(volumes: &'a Objects<Volume>) -> Self {
        Self(volumes.iter().filter_map(|it| Some((location(it)?, it.name()))).collect())
    }

    /// Another volume that has the same disk or directory, or a directory inside it.
    fn sharing_with(&self, volume: &Volume) -> Option<&'a str> {
        let location = location(volume)?;
        let inside = self.0.range((location.clone(), "")..);
        inside
            .take_while(|(other, _)| other.starts_with(&location))
            .map(|(_, name)| *name)
            .find(|name| *name != volume.name())
    }
}

/// It ends with a slash, so that it is a prefix only of the locations inside it.
fn location(volume: &Volume) -> Option<String> {
    let of_nfs = volume.spec.nfs.as_ref().map(|it| (&it.server, &it.path));
    let (system, path) =
        of_nfs.or(volume.spec.csi.as_ref().map(|it| (&it.driver, &it.volume_handle)))?;
    Some(format!("{system}:{}/", path.trim_end_matches('/')))
}
