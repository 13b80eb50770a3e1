//! The labels and annotations that a transfer leaves. They are stored in users' clusters: never
//! change them.

use serde::{Deserialize, Serialize};
use slipway_kubernetes::client::Object;

use crate::claim::Claim;

/// The label of a transfer's record, scratch claims and pods.
pub(crate) const TRANSFER: &str = "slipway.infra/transfer";
/// On the record: what the transfer does, in words.
pub(crate) const TRANSFER_OF: &str = "slipway.infra/transfer-of";
/// In the name of a scratch claim, after that of its heir. An NFS directory keeps the name, so
/// `recover` looks for it too.
pub(super) const SCRATCH_INFIX: &str = "-slipway-";
/// The same for a volume that leaves the namespace, which `recover` must not find there.
pub(super) const TRANSIT_INFIX: &str = "-transit-";
/// On a scratch claim: its volume was seen to be empty, so all that it holds now is a copy.
pub(super) const WAS_EMPTY: &str = "slipway.infra/was-empty";
/// On a recreated object, until its fields have their former managers again.
pub(super) const RECREATED: &str = "slipway.infra/recreated";

pub(super) const MOVED_FROM: &str = "slipway.infra/moved-from";
pub(super) const RECOVERED_FROM: &str = "slipway.infra/recovered-from";
pub(super) const COPY: &str = "slipway.infra/copy";

/// The value of the annotation `COPY`, on a claim that holds a verified copy.
#[derive(Serialize, Deserialize)]
pub(crate) struct CopyMark {
    pub(crate) source: String,
    pub(crate) bytes: u64,
    pub(crate) files: u64,
}

impl CopyMark {
    pub(crate) fn of(claim: &Claim) -> Option<Self> {
        serde_json::from_str(claim.annotation(COPY)?).ok()
    }
}

/// A scratch claim that was never looked at may be bound to a volume with someone's files.
pub(crate) fn advice_to_remove(scratch: &Claim) -> &'static str {
    match scratch.annotation(WAS_EMPTY) {
        Some(_) => "remove it with pvc and state: absent",
        None => "remove it with pvc, state: absent and reclaim_policy: Retain",
    }
}
