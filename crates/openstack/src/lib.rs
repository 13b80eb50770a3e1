//! Keystone, clouds.yaml and the Magnum modules.
//!
//! `modules` holds each module's options. The planning logic is in `template`, `cluster`, `group`
//! and `kubeconfig`. Clusters and groups share `scaling` and `upgrade`. `cloud` signs in. `magnum`
//! is the API client, and `magnum::driver` is the table of what each cluster driver does.

mod cloud;
mod cluster;
mod group;
mod kubeconfig;
mod kubeconfig_file;
mod labels;
mod magnum;
mod modules;
mod roles;
mod scaling;
mod template;
mod upgrade;
mod wait;

pub use modules::MODULES;
pub use roles::ROLES;

type Plan = slipway_module::Plan<magnum::Write>;
type Step = slipway_module::Step<magnum::Write>;
