//! Reads and writes a kubeconfig file and the credentials in it.

mod credentials;
mod existing;
mod write;

pub(crate) use self::{
    credentials::Identity,
    existing::{ExistingFile, PRIVATE},
    write::{Contents, FileChange},
};
