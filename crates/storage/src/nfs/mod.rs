//! nfs-subdir-external-provisioner v4.0.2 and, if there is no share yet, an NFS server for it.
//!
//! `found` is what the cluster has and `target` what it should have. `installation` and `removal`
//! plan the way from one to the other.

mod access;
mod admission;
mod backing;
mod clients;
mod dependents;
mod diff;
mod found;
mod guards;
mod installation;
mod kinds;
mod leftovers;
mod manifests;
mod names;
mod network;
mod network_policy;
mod options;
mod pod_trouble;
mod removal;
mod rollout;
mod share;
mod takeover;
mod target;
pub(crate) mod verify;
mod workload;

pub(crate) use self::{
    installation::Installation,
    options::{Mode, NfsOptions},
    removal::Removal,
};
use slipway_kubernetes::{
    client::{Key, Typed},
    manage::Slot,
};

/// One of the objects that a provisioner consists of.
pub(crate) struct Member {
    pub(crate) kind: &'static str,
    pub(crate) key: Key,
    pub(crate) subject: String,
}

impl Member {
    fn of<K: Typed>(key: &Key) -> Self {
        Self { kind: K::KIND.name, key: key.clone(), subject: key.subject::<K>() }
    }

    fn of_part(part: &Slot) -> Self {
        Self { kind: part.kind.name, key: part.key.clone(), subject: part.subject() }
    }
}
