//! The modules for claims, volumes, classes and NFS.
//!
//! `modules` holds each module's options. The planners are in `volume`, `class`, `claim`,
//! `transfer`, `static_volumes` and `nfs`. Each planner may use only the ones earlier in that list.

mod claim;
mod class;
mod modules;
mod nfs;
mod roles;
mod static_volumes;
mod transfer;
mod volume;
mod workloads;

pub use claim::ClaimDiagnosis;
pub use modules::MODULES;
pub use roles::ROLES;
