//! Pure functions on an object's JSON: what a patch would change, and client-side apply.

mod apply;
mod hash;
pub(crate) mod merge_keys;
mod python_json;
mod subset;

pub(crate) use self::{
    apply::{LAST_APPLIED, annotated, apply_patch},
    hash::content_hash,
    subset::is_in_effect,
};
