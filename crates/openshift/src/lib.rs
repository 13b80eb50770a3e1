//! OpenShift: the typed description of a cluster, the roles that build on it, and the modules for
//! its nodes and version.
//!
//! `bastion` and `install` each implement a planning module that runs on the bastion. It decides
//! what the role's tasks must do, from the role's variables and the files that earlier runs left
//! there.

mod bastion;
mod cluster;
mod host;
mod install;
mod modules;
mod offer;
mod roles;
mod running;
mod syntax;

pub use modules::MODULES;
pub use roles::ROLES;
