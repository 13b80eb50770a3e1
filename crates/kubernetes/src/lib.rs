//! The Kubernetes client and the storage modules.
//!
//! `modules` holds each module's options. The judgement is in `claim`, `volume`, `class` and `nfs`, built
//! from the steps in `manage`, and only `client` does I/O.

mod claim;
mod class;
mod client;
mod manage;
mod modules;
mod nfs;
mod roles;
#[cfg(test)]
mod testing;
mod values;
mod volume;

pub use modules::{NFS_PROVISIONER, PERSISTENT_VOLUME, PVC, PVC_INFO, STORAGE_CLASS};
pub use roles::{NFS_PROVISIONER_ROLE, STATIC_VOLUMES};
