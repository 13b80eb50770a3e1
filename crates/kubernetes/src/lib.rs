//! The Kubernetes client and the storage modules.
//!
//! `modules` holds each module's options. The judgement is in `claim`, `volume` and `class`, built
//! from the steps in `manage`, and only `client` does I/O.

mod claim;
mod class;
mod client;
mod manage;
mod modules;
mod roles;
#[cfg(test)]
mod testing;
mod values;
mod volume;

pub use modules::{PERSISTENT_VOLUME, PVC, PVC_INFO, STORAGE_CLASS};
pub use roles::STATIC_VOLUMES;
