//! The Kubernetes client, and what the planners of all Kubernetes modules are built from.
//!
//! Only `client` does I/O. `manage` makes the steps that create, change and delete one object.

mod amount;
pub mod client;
pub mod json;
pub mod manage;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
pub mod values;
pub mod workflow;
