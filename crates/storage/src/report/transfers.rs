//! Copies and migrations that have not finished.

use slipway_kubernetes::client::{Key, Object};

use super::{Finding, FindingKind, Inventory, inventory::TransferRecord};
use crate::{
    claim::Claim,
    transfer::{TRANSFER, TRANSFER_OF, advice_to_remove},
};

pub(super) fn findings(inventory: &Inventory) -> impl Iterator<Item = Finding> {
    let records = inventory.transfers.iter().map(|record| {
        let advice = format!(
            "The {} is running, or was interrupted. If no task is running, run the same task \
             again, since workloads may still be stopped. Do not delete this record.",
            description(record),
        );
        FindingKind::InterruptedTransfer.about(record, &advice)
    });
    let scratch_claims = inventory.claims.iter().filter(|it| is_scratch(it)).map(|claim| {
        let advice = if !inventory.transfers.is_known()
            || inventory.transfers.iter().any(|it| it.label(TRANSFER) == claim.label(TRANSFER))
        {
            "This is a scratch claim of a copy or migration that has not finished. If no task is \
             running, run the same task again. Do not delete the claim yourself."
                .to_owned()
        } else {
            format!(
                "This is a scratch claim of a copy or migration that failed. Run the same task \
                 again to continue from it, or {}.",
                advice_to_remove(claim)
            )
        };
        FindingKind::InterruptedTransfer.about(claim, &advice)
    });
    records.chain(scratch_claims)
}

pub(super) fn is_scratch(claim: &Claim) -> bool {
    claim.label(TRANSFER).is_some()
}

/// An unfinished transfer that may involve the claim. Halfway through one, a claim can look unused
/// and a volume can be Released. Its description need not name every claim, so any transfer in the
/// claim's namespace counts.
pub(super) fn near<'a>(inventory: &'a Inventory, claim: &Key) -> Option<&'a str> {
    let name = claim.to_string();
    let is_near = |record: &&TransferRecord| {
        record.metadata().namespace == claim.namespace
            || description(record).split(' ').any(|word| word == name)
    };
    inventory.transfers.iter().find(is_near).map(description)
}

fn description(record: &TransferRecord) -> &str {
    record.annotation(TRANSFER_OF).unwrap_or("transfer")
}
