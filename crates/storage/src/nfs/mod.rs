//! Deploys nfs-subdir-external-provisioner v4.0.2 and, if there is no external share, an NFS
//! server.
//!
//! `observed` is the cluster's current state, and `target` is the desired state. `installation` and
//! `removal` plan the steps for `state: present` and `state: absent`.

mod access;
mod admission;
mod advice;
mod backing;
mod clients;
mod deletion_set;
mod dependents;
mod diff;
mod guards;
mod installation;
mod kinds;
mod manifests;
mod names;
mod network;
mod network_policy;
mod observed;
mod options;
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

/// One of the objects that make up a provisioner.
pub(crate) struct Member {
    pub(crate) kind: &'static str,
    pub(crate) key: Key,
    pub(crate) subject: String,
}

impl Member {
    fn of<K: Typed>(key: &Key) -> Self {
        Self { kind: K::KIND.name, key: key.clone(), subject: key.subject::<K>() }
    }

    fn of_slot(slot: &Slot) -> Self {
        Self { kind: slot.kind.name, key: slot.key.clone(), subject: slot.subject() }
    }
}
