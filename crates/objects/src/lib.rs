//! The modules for any kind of object. Their options and results are those of kubernetes.core.
//!
//! `manifest` reads the user's definitions, and `target` finds their kinds and names. `intent`
//! decides what to send for each object, and `batch` tries all of that by dry run, orders it, waits
//! and reports.

mod batch;
mod data_loss;
mod display;
mod drain;
mod edit;
mod intent;
mod manifest;
mod modules;
mod options;
mod results;
mod selector;
mod target;

pub use modules::modules;
