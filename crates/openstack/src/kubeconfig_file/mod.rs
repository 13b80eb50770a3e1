//! A kubeconfig on the disk, and the key in it.

mod credentials;
mod existing;
mod write;

pub(crate) use self::{
    credentials::Identity,
    existing::{Existing, PRIVATE},
    write::{Contents, FileChange},
};
