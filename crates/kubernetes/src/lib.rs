//! The Kubernetes client, and the building blocks for the planners of all Kubernetes modules.
//!
//! Only `client` does I/O. `manage` builds the steps that create, change and delete one object.

mod amount;
pub mod client;
pub mod json;
pub mod manage;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
pub mod values;
pub mod workflow;
