//! Everything that the report reads, and what it could not read.

use k8s_openapi::api::core::v1::ConfigMap;
use serde::Deserialize;
use slipway_kubernetes::{
    client::{Filter, IfPermitted, Key, Kind, Object, ObjectMeta, Objects, Reader, Typed},
    typed_view,
};
use slipway_module::Failure;

use crate::{
    claim::{Claim, RelatedObjects, RequiredReads},
    class::Class,
    snapshot::Snapshot,
    snapshot_class::SnapshotClass,
    transfer::TRANSFER,
    usage::{self, Usage, Usages},
    volume::Volume,
};

#[derive(Deserialize)]
pub(super) struct TransferRecord {
    metadata: ObjectMeta,
}

typed_view!(TransferRecord: Kind::of::<ConfigMap>());

/// Each kind except claims is unknown if the account may not list it.
#[derive(Default)]
pub(crate) struct Inventory {
    namespace: Option<String>,
    pub(crate) claims: Objects<Claim>,
    pub(crate) classes: Objects<Class>,
    /// Those of the whole cluster, since volumes of different namespaces may share storage.
    pub(crate) volumes: Objects<Volume>,
    pub(crate) snapshots: Objects<Snapshot>,
    pub(crate) snapshot_classes: Objects<SnapshotClass>,
    pub(crate) related: RelatedObjects,
    pub(super) transfers: Objects<TransferRecord>,
    usages: Usages,
}

impl Inventory {
    pub(crate) fn read(
        reader: &Reader,
        namespace: Option<&str>,
        with_usage: bool,
    ) -> Result<Self, Failure> {
        let namespace = namespace.map(str::to_owned);
        let in_scope = || Filter { namespace: namespace.clone(), ..Filter::default() };
        let mut inventory = reader.together(|| {
            let of_transfers = Filter { labels: Some(TRANSFER.to_owned()), ..in_scope() };
            Ok(Self {
                namespace: namespace.clone(),
                claims: reader.list(in_scope()).if_permitted()?,
                classes: reader.list(Filter::default()).if_permitted()?,
                volumes: reader.list(Filter::default()).if_permitted()?,
                snapshots: list_if_served(reader, in_scope())?,
                snapshot_classes: list_if_served(reader, Filter::default())?,
                transfers: reader.list(of_transfers).if_permitted()?,
                ..Self::default()
            })
        })?;
        if !inventory.claims.is_known() {
            return Err(Failure::new(match namespace {
                Some(namespace) => format!(
                    "Cannot report on namespace {namespace}: this account may not list \
                     persistentvolumeclaims there. Grant that right, or use another account."
                ),
                None => "Cannot report on the whole cluster: this account may not list \
                    persistentvolumeclaims in every namespace. Set namespace, or grant that right."
                    .to_owned(),
            }));
        }
        let reads = RequiredReads::to_describe(inventory.claims.iter());
        inventory.related = RelatedObjects::read(reader, reads)?;
        if with_usage {
            inventory.usages = usage::read(reader, inventory.nodes_with_claims());
        }
        Ok(inventory)
    }

    fn nodes_with_claims(&self) -> impl Iterator<Item = &str> {
        let pods = self.claims.iter().filter_map(|it| self.related.users(&it.key())).flatten();
        pods.filter(|pod| !pod.has_finished()).filter_map(|pod| pod.spec.node_name.as_deref())
    }

    pub(crate) fn usage_of(&self, claim: &Key) -> Option<Usage> {
        self.usages.by_claim.get(claim).copied()
    }

    pub(crate) fn volumes_in_scope(&self) -> impl Iterator<Item = &Volume> {
        self.volumes.iter().filter(|volume| {
            self.namespace.is_none()
                || volume.claim().is_some_and(|it| it.namespace == self.namespace)
        })
    }

    /// One sentence for each thing that could not be read.
    pub(crate) fn not_checked(&self) -> Vec<String> {
        let reads = [
            (self.classes.is_known(), "storageclasses", "the default class is not checked"),
            (self.volumes.is_known(), "persistentvolumes", "Released volumes are not found"),
            (self.related.knows_pods(), "pods", "no claim is called unused or nearly full"),
            (self.related.knows_workloads(), "every kind of workload", "no claim is called unused"),
            (self.transfers.is_known(), "configmaps", "interrupted transfers may be missed"),
            (self.snapshots.is_known(), "volumesnapshots", "snapshots are not listed"),
            (
                self.snapshot_classes.is_known(),
                "volumesnapshotclasses",
                "their defaults are not checked",
            ),
        ];
        let forbidden = reads.into_iter().filter(|(is_known, ..)| !is_known);
        forbidden
            .map(|(_, kind, effect)| format!("This account may not list {kind}, so {effect}."))
            .chain(self.usages.failures.iter().map(Failure::to_string))
            .collect()
    }
}

/// A cluster that does not serve a custom kind has no such objects.
fn list_if_served<K: Typed>(reader: &Reader, filter: Filter) -> Result<Objects<K>, Failure> {
    if !reader.serves(K::KIND)? {
        return Ok(Objects::from_iter([]));
    }
    Ok(reader.list(filter).if_permitted()?)
}
