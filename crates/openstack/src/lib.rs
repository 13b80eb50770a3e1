//! Keystone, clouds.yaml and the Magnum modules.
//!
//! `modules` holds each module's options. The judgement is in `template`, `cluster`, `group` and
//! `kubeconfig`, with what clusters and groups share in `scaling` and `upgrade`. `cloud` signs in.
//! `magnum` reads and writes, and its `driver` is the table of what each cluster driver does.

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
