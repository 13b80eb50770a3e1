//! The roles `ocp_bastion` and `ocp_install`.
//!
//! Each has a module that runs on the bastion, and works out what the role's tasks are to do from
//! its variables and from the files that earlier runs left there.

mod bastion;
mod cluster;
mod forms;
mod host;
mod install;
mod modules;
mod offer;
mod roles;

pub use modules::{OCP_BASTION_PLAN, OCP_INSTALL_PLAN};
pub use roles::{OCP_BASTION, OCP_INSTALL};
