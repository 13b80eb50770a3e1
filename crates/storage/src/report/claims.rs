//! Claims that are not bound, nearly full or unused.

use std::collections::HashSet;

use slipway_kubernetes::client::{Key, Object, Typed};

use super::{Finding, FindingKind, Inventory, transfers};
use crate::{
    claim::{self, Claim, ClaimInfo},
    snapshot::Snapshot,
    volume::Volume,
};

const NEARLY_FULL_PERCENT: u128 = 85;
const NFS_DRIVER: &str = "nfs.csi.k8s.io";

pub(super) fn findings(inventory: &Inventory) -> impl Iterator<Item = Finding> {
    let (claims, sources) = (inventory.claims.iter(), sources_in_use(inventory));
    claims.filter(|it| !it.is_terminating() && !transfers::is_scratch(it)).flat_map(move |claim| {
        let info = ClaimInfo::of(claim, &inventory.related);
        let found = [
            (FindingKind::PendingClaim, pending(claim, inventory)),
            (FindingKind::NearlyFull, nearly_full(claim, &info, inventory)),
            (
                FindingKind::UnusedClaim,
                unused(claim, &info, inventory).filter(|_| !sources.contains(&claim.key())),
            ),
        ];
        found.into_iter().filter_map(|(kind, advice)| Some(kind.about(claim, &advice?)))
    })
}

/// The claims that an unfinished clone or snapshot is still to be made from.
fn sources_in_use(inventory: &Inventory) -> HashSet<Key> {
    let of_clones = inventory.claims.iter().filter(|it| !claim::is_bound(it)).filter_map(|clone| {
        let source = clone.spec.as_ref()?.data_source.as_ref()?;
        (source.kind == Claim::KIND.name).then(|| Key { name: source.name.clone(), ..clone.key() })
    });
    let unfinished = inventory.snapshots.iter().filter(|it| !it.is_ready());
    of_clones.chain(unfinished.filter_map(Snapshot::claim)).collect()
}

/// A claim that only waits for its first pod is not stuck.
fn pending(claim: &Claim, inventory: &Inventory) -> Option<String> {
    let verdict = claim::readiness(claim, &inventory.related);
    verdict.reason().filter(|_| !claim::is_bound(claim) && !verdict.is_done()).map(str::to_owned)
}

fn nearly_full(claim: &Claim, info: &ClaimInfo, inventory: &Inventory) -> Option<String> {
    let usage = inventory.usage_of(&claim.key())?;
    let (percent, what) =
        [(usage.percent_of_bytes(), "space"), (usage.percent_of_inodes(), "inodes")]
            .into_iter()
            .filter_map(|(percent, what)| Some((percent?, what)))
            .max()
            .filter(|(percent, _)| *percent >= NEARLY_FULL_PERCENT)?;
    let volume = inventory.related.volume_of(claim);
    if volume.is_some_and(is_on_nfs) {
        return Some(format!(
            "The NFS share that holds it has used {percent}% of its {what}. A larger claim would \
             not help: delete files, or enlarge the share on its server."
        ));
    }
    let is_from_template = info.workloads.iter().flatten().any(|it| it.from_template);
    let module = if is_from_template { "statefulset_storage" } else { "pvc" };
    let class = volume.and_then(|it| inventory.classes.get(&Key::global(it.class_name())));
    let is_expandable = class.is_some_and(|it| it.allow_volume_expansion == Some(true))
        && volume.is_some_and(|it| it.spec.csi.is_some());
    let how = if is_expandable {
        ""
    } else {
        ". If it cannot be expanded in place, also set migrate: true"
    };
    Some(format!(
        "It has used {percent}% of its {what}. Delete files, or raise its size with {module}{how}."
    ))
}

fn is_on_nfs(volume: &Volume) -> bool {
    volume.spec.nfs.is_some() || volume.spec.csi.as_ref().is_some_and(|it| it.driver == NFS_DRIVER)
}

fn unused(claim: &Claim, info: &ClaimInfo, inventory: &Inventory) -> Option<String> {
    // An owner, such as a stopped virtual machine, may need the claim without having a pod.
    let has_owner = claim.metadata.owner_references.iter().flatten().next().is_some();
    if !info.used_by.as_ref()?.is_empty()
        || !info.workloads.as_ref()?.is_empty()
        || has_owner
        || transfers::near(inventory, &claim.key()).is_some()
        || pending(claim, inventory).is_some()
    {
        return None;
    }
    let volume = inventory.related.volume_of(claim);
    let consequence = match volume.map(Volume::erases_data) {
        _ if !claim::is_bound(claim) => "It holds no data",
        Some(true) => "That erases its data, unless you add reclaim_policy: Retain",
        Some(false) => "Its volume keeps the data, and becomes Released",
        None => "That may erase its data, unless you add reclaim_policy: Retain",
    };
    Some(format!(
        "No pod or workload refers to it. It may still be a backup, or be used by an operator. If \
         it is not needed, delete it with pvc and state: absent. {consequence}."
    ))
}
