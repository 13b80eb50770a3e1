//! OpenShift: the typed description of a cluster, the roles that build on it, and the modules for
//! its nodes and version.
//!
//! `bastion` and `install` each serve a module that runs on the bastion, and works out what the
//! role's tasks are to do from its variables and from the files that earlier runs left there.

mod bastion;
mod cluster;
mod forms;
mod host;
mod install;
mod modules;
mod offer;
mod roles;
mod running;

pub use modules::MODULES;
pub use roles::ROLES;
