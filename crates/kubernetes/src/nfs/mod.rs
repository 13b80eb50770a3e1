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
use crate::{client::Key, manage::Part};

/// One of the objects that a provisioner consists of.
pub(crate) struct Member {
    pub(crate) kind: &'static str,
    pub(crate) key: Key,
    pub(crate) subject: String,
}

impl Member {
    fn of<K: crate::client::Object>(key: &Key) -> Self {
        Self { kind: K::KIND, key: key.clone(), subject: key.subject::<K>() }
    }

    fn of_part(part: &dyn Part) -> Self {
        Self { kind: part.kind(), key: part.key().clone(), subject: part.subject() }
    }
}
