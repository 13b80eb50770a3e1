//! Google credentials and the GKE modules.
//!
//! `modules` holds each module's options. The judgement is in `project`, `cluster` and `pool`.
//! `auth` gets tokens, `google` reads and writes, and `gke` finds clusters and what they are doing.

mod auth;
mod cluster;
mod gke;
mod google;
mod labels;
mod modules;
mod pool;
mod project;
mod role;
mod roles;
mod values;
mod wait;

pub use modules::MODULES;
pub use roles::ROLES;

type Plan = slipway_module::Plan<google::Write>;
type Step = slipway_module::Step<google::Write>;
