//! The Kubernetes client and the modules for storage and for OpenShift.
//!
//! `modules` holds each module's options. The judgement is in `claim`, `volume`, `class`, `nfs` and
//! `openshift`, built from the steps in `manage`, and only `client` does I/O.

mod claim;
mod class;
mod client;
mod manage;
mod modules;
mod nfs;
mod openshift;
mod roles;
mod static_volumes;
#[cfg(test)]
mod testing;
mod values;
mod volume;
mod workloads;

pub use modules::{
    NFS_PROVISIONER, OPENSHIFT_NODES, OPENSHIFT_VERSION, PERSISTENT_VOLUME, PVC, PVC_INFO,
    STATIC_VOLUMES, STORAGE_CLASS,
};
pub use roles::{NFS_PROVISIONER_ROLE, STATIC_VOLUMES_ROLE};
