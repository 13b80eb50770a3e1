//! The cluster's install directory. Its marker files record the install's progress for later runs
//! and later releases.

use schemars::JsonSchema;
use serde::Serialize;
use slipway_module::Failure;

use super::version::Version;
use crate::host;

#[derive(Serialize, JsonSchema)]
#[expect(clippy::struct_excessive_bools, reason = "each is a file that exists or not")]
pub(super) struct Progress {
    /// The user's home directory.
    home: String,
    /// The cluster's install directory.
    folder: String,
    /// The temporary directory that becomes `folder` once the ignition files are complete.
    draft: String,
    /// The cluster's kubeconfig.
    kubeconfig: String,
    /// Whether the ignition files have been generated.
    pub(super) is_prepared: bool,
    /// Whether the bootstrap has completed.
    is_bootstrapped: bool,
    /// Whether the install has completed.
    is_installed: bool,
    /// Whether the cluster's initial storage has been set up.
    has_storage: bool,
}

impl Progress {
    pub(super) fn read(id: &str) -> Result<Self, Failure> {
        let home = host::home()?;
        let folder = format!("{home}/openshift/{id}");
        let has = |mark| host::exists(&format!("{folder}/{mark}"));
        Ok(Self {
            draft: format!("{folder}.draft"),
            kubeconfig: format!("{folder}/auth/kubeconfig"),
            is_prepared: host::exists(&folder)?,
            is_bootstrapped: has(".bootstrapped")?,
            is_installed: has(".installed")?,
            has_storage: has(".storage")?,
            home,
            folder,
        })
    }

    /// The node roles whose ignition files the bastions serve.
    pub(super) fn served(&self) -> Vec<&'static str> {
        ["master", "worker"]
            .into_iter()
            .chain((!self.is_bootstrapped).then_some("bootstrap"))
            .collect()
    }

    /// The version of the installer that generated the ignition files. It is the last word on the
    /// first line of `openshift-install version`.
    pub(super) fn version(&self) -> Option<Version> {
        let answer = host::output_of(&format!("{}/openshift-install", self.folder), "version")?;
        Version::parse(answer.lines().next()?.rsplit(' ').next()?)
    }
}
