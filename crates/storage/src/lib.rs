//! The modules for claims, volumes, classes, snapshots and NFS.
//!
//! `modules` holds each module's options. The planners are in `volume`, `class`, `claim`,
//! `snapshot_class`, `snapshot`, `transfer`, `static_volumes` and `nfs`. Each planner may use only
//! the ones earlier in that list. `report` reads all these kinds for `storage_info`.

mod claim;
mod class;
mod modules;
mod nfs;
mod report;
mod roles;
mod snapshot;
mod snapshot_class;
mod static_volumes;
mod transfer;
mod usage;
mod volume;
mod workloads;

pub use claim::ClaimDiagnosis;
pub use modules::MODULES;
pub use roles::ROLES;
