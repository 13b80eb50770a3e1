//! What clusters and node pools have in common.

mod address;
mod found;
mod table;

pub(crate) use self::{
    address::Address,
    found::{Found, Survey, trouble},
    table::{Part, creation_body, updates},
};

/// GKE makes no cluster without a pool. Ours has no nodes, and its name marks it for removal, by
/// a later run if need be.
pub(crate) const BOOTSTRAP_POOL: &str = "slipway-bootstrap";
