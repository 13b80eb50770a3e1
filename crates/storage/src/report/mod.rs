//! The findings of `storage_info`: what needs attention, and what to do about it.
//!
//! People follow the advice as it stands, so it must lose no data that it does not mention. A
//! finding that depends on something unreadable is omitted.

mod claims;
mod classes;
mod inventory;
mod transfers;
mod volumes;

use schemars::JsonSchema;
use serde::Serialize;
use slipway_kubernetes::client::{Key, Object};
use slipway_module::text;

pub(crate) use self::inventory::Inventory;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Finding {
    /// `interrupted_transfer`, `nearly_full`, `pending_claim`, `default_class`, `released_volume`
    /// or `unused_claim`.
    kind: FindingKind,
    /// What the finding is about, such as `claim shop/uploads`.
    object: String,
    /// That object's name. Null if the finding is not about one object.
    name: Option<String>,
    /// That object's namespace, if it has one.
    namespace: Option<String>,
    /// What was found, and what to do about it.
    advice: String,
}

// The most urgent come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FindingKind {
    InterruptedTransfer,
    NearlyFull,
    PendingClaim,
    DefaultClass,
    ReleasedVolume,
    UnusedClaim,
}

impl FindingKind {
    fn about(self, object: &impl Object, advice: &str) -> Finding {
        let Key { namespace, name } = object.key();
        Finding { name: Some(name), namespace, ..self.about_several(object.subject(), advice) }
    }

    fn about_several(self, object: String, advice: &str) -> Finding {
        Finding { kind: self, object, name: None, namespace: None, advice: text::one_line(advice) }
    }
}

pub(crate) fn findings(inventory: &Inventory) -> Vec<Finding> {
    let mut findings: Vec<Finding> = transfers::findings(inventory)
        .chain(claims::findings(inventory))
        .chain(classes::findings(inventory))
        .chain(volumes::findings(inventory))
        .collect();
    findings.sort_by_key(|finding| finding.kind);
    findings
}
