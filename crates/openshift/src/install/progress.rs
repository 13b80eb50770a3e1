//! The cluster's folder, whose marks tell later runs and later releases how far the install has come.

use schemars::JsonSchema;
use serde::Serialize;
use slipway_module::Failure;

use super::version::Version;
use crate::host;

#[derive(Serialize, JsonSchema)]
#[expect(clippy::struct_excessive_bools, reason = "each is a file that exists or not")]
pub(super) struct Progress {
    /// The user's home.
    home: String,
    /// The cluster's folder.
    folder: String,
    /// Where that is made, until the ignition files are whole.
    draft: String,
    /// The cluster's kubeconfig.
    kubeconfig: String,
    /// Whether the ignition files have been made.
    pub(super) is_prepared: bool,
    /// Whether the bootstrap has ended.
    is_bootstrapped: bool,
    /// Whether the install has ended.
    is_installed: bool,
    /// Whether the cluster has been given its first storage.
    has_storage: bool,
}

impl Progress {
    pub(super) fn read(id: &str) -> Result<Self, Failure> {
        let home = host::home()?;
        let folder = format!("{home}/openshift/{id}");
        let has = |mark| host::has(&format!("{folder}/{mark}"));
        Ok(Self {
            draft: format!("{folder}.draft"),
            kubeconfig: format!("{folder}/auth/kubeconfig"),
            is_prepared: host::has(&folder)?,
            is_bootstrapped: has(".bootstrapped")?,
            is_installed: has(".installed")?,
            has_storage: has(".storage")?,
            home,
            folder,
        })
    }

    /// The roles whose ignition files the bastions serve.
    pub(super) fn served(&self) -> Vec<&'static str> {
        ["master", "worker"]
            .into_iter()
            .chain((!self.is_bootstrapped).then_some("bootstrap"))
            .collect()
    }

    /// The version of the installer that made the ignition files: the last word of its first line.
    pub(super) fn version(&self) -> Option<Version> {
        let answer = host::ask(&format!("{}/openshift-install", self.folder), "version")?;
        Version::parse(answer.lines().next()?.rsplit(' ').next()?)
    }
}
