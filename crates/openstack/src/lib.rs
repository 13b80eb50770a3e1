//! Keystone, clouds.yaml and the Magnum modules.
//!
//! `modules` holds each module's options. The judgement is in `template`, `cluster`, `group` and
//! `kubeconfig`. `cloud` signs in, and `magnum` reads and writes.

mod cloud;
mod cluster;
mod group;
mod kubeconfig;
mod labels;
mod magnum;
mod modules;
mod role;
mod template;
mod wait;

pub use modules::{
    MAGNUM_CLUSTER, MAGNUM_CLUSTER_INFO, MAGNUM_CLUSTER_TEMPLATE, MAGNUM_KUBECONFIG,
    MAGNUM_NODE_GROUP,
};
pub use role::MAGNUM_CLUSTER_ROLE;

type Plan = slipway_module::Plan<magnum::Write>;
type Step = slipway_module::Step<magnum::Write>;
