//! The labels and annotations that a transfer leaves. They are stored in users' clusters: never
//! change them.

use serde::{Deserialize, Serialize};
use slipway_kubernetes::client::Object;

use crate::claim::Claim;

/// The label of a transfer's record, scratch claims and pods.
pub(crate) const TRANSFER: &str = "slipway.infra/transfer";
/// On the record: what the transfer does, in words.
pub(crate) const TRANSFER_OF: &str = "slipway.infra/transfer-of";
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
