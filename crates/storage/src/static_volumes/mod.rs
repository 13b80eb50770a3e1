//! Statically provisioned volumes, each with its claim.

mod entry;
mod pairs;

pub(crate) use self::{
    entry::{Entry, Pair},
    pairs::Pairs,
};
