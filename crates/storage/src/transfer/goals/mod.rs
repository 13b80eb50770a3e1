//! What a task can ask of a transfer.

mod claim;
mod copy;
mod migration;
mod recovery;
mod relocation;
mod stateful_set;

use serde_json::Value;
use slipway_kubernetes::manage::ObjectSettings;
use slipway_module::merge;

pub(crate) use self::{
    claim::{ClaimTransferOptions, NamedClaim},
    copy::ClaimCopy,
    migration::Migration,
    stateful_set::SetChange,
};
use crate::claim::{ClaimOptions, ClaimSettings};

/// A claim with these settings, and with the task's labels and annotations.
fn manifest(settings: &ClaimSettings, options: &ClaimOptions) -> Value {
    let mut manifest = settings.manifest();
    merge(&mut manifest["metadata"], options.metadata.manifest());
    manifest
}
