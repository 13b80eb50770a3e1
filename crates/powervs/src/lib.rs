//! IBM IAM and the Power Virtual Server modules.
//!
//! `cloud` signs in, reads and writes. `manage` is the life cycle that every kind of resource has,
//! and each kind says in its own file how it is made and changed.

mod activity;
mod cloud;
mod instance;
mod interface;
mod key;
mod manage;
mod modules;
mod network;
mod role;
mod roles;
mod values;
mod volume;
mod wait;

pub use modules::MODULES;
pub use roles::ROLES;

type Plan = slipway_module::Plan<cloud::Write>;
type Step = slipway_module::Step<cloud::Write>;
