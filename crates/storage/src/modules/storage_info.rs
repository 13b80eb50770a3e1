use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Object, Objects, Reader},
    values::NamespaceName,
};
use slipway_module::{Failure, Module, Query, text, warn};

use crate::{
    claim::ClaimInfo,
    class::{ClassSettings, ClassSummary},
    report::{self, Finding, Inventory},
    snapshot::SnapshotInfo,
    snapshot_class::SnapshotClassSettings,
    usage::Usage,
    volume::VolumeInfo,
};

/// Report on a cluster's storage
///
/// Returns the classes, volumes, claims and snapshots, with findings that say what needs attention
/// and what to do about it.
///
/// Only the right to list claims is required. If the account may not read something else, the
/// module omits the findings that depend on it, and says so in `not_checked` and in a warning.
#[derive(Deserialize, JsonSchema)]
pub(super) struct StorageInfo {
    /// Report only on this namespace's claims and snapshots, and on the volumes that belong or
    /// belonged to its claims. If this is omitted, the report covers the whole cluster.
    namespace: Option<NamespaceName>,
    /// Ask the nodes how full each mounted claim is. This requires the right to get `nodes/proxy`.
    /// A node that does not answer within 10 seconds is skipped.
    #[serde(default)]
    usage: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The storage classes. Null if the account may not list them.
    classes: Option<Vec<ClassSummary<ClassSettings>>>,
    /// The volumes. Null if the account may not list them.
    volumes: Option<Vec<VolumeInfo>>,
    /// The claims, sorted by namespace and name.
    claims: Vec<MeasuredClaim>,
    /// The snapshots. Empty if the cluster does not serve snapshots, and null if the account may
    /// not list them.
    snapshots: Option<Vec<SnapshotInfo>>,
    /// The snapshot classes. Empty or null in the same cases as `snapshots`.
    snapshot_classes: Option<Vec<ClassSummary<SnapshotClassSettings>>>,
    /// What needs attention, with the most urgent kinds first.
    findings: Vec<Finding>,
    /// What could not be read, and so may be missing from `findings`.
    not_checked: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct MeasuredClaim {
    #[serde(flatten)]
    info: ClaimInfo,
    /// How full the claim's file system is. For NFS, the figures are those of the whole share. Null
    /// unless `usage` is set, a pod has the claim mounted, and its driver reports figures.
    usage: Option<Usage>,
}

impl Module for StorageInfo {
    const NAME: &'static str = "storage_info";
    const EXAMPLES: &'static str = include_str!("storage_info.yml");
}

impl Query for StorageInfo {
    type Api = Cluster;
    type Output = Output;

    fn observe(&self, reader: &Reader) -> Result<Output, Failure> {
        let inventory = Inventory::read(reader, self.namespace.as_deref(), self.usage)?;
        let not_checked = inventory.not_checked();
        if !not_checked.is_empty() {
            warn(format!("The report is incomplete. {}", text::lines(&not_checked)));
        }
        let claims = inventory.claims.iter().map(|claim| MeasuredClaim {
            info: ClaimInfo::of(claim, &inventory.related),
            usage: inventory.usage_of(&claim.key()),
        });
        let volumes = inventory.volumes_in_scope().map(VolumeInfo::of);
        Ok(Output {
            classes: described(&inventory.classes, ClassSummary::of),
            volumes: inventory.volumes.is_known().then(|| volumes.collect()),
            claims: claims.collect(),
            snapshots: described(&inventory.snapshots, SnapshotInfo::of),
            snapshot_classes: described(&inventory.snapshot_classes, ClassSummary::of),
            findings: report::findings(&inventory),
            not_checked: not_checked.iter().map(|it| text::one_line(it)).collect(),
        })
    }
}

fn described<K, T>(objects: &Objects<K>, describe: fn(&K) -> T) -> Option<Vec<T>> {
    objects.is_known().then(|| objects.iter().map(describe).collect())
}
