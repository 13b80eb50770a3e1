//! Google credentials and the GKE modules.
//!
//! `modules` holds each module's options. The planning logic is in `project`, `cluster` and `pool`.
//! `auth` gets tokens, `google` is the API client, and `gke` reads clusters and their operations.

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
