//! The Kubernetes client, and the building blocks for the planners of all Kubernetes modules.
//!
//! Only `client` does I/O. `manage` builds the steps that create, change and delete one object, and
//! `readiness` says whether an object of any kind is usable.

mod amount;
pub mod client;
pub mod json;
pub mod manage;
pub mod readiness;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
pub mod values;
pub mod workflow;
