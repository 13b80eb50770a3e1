//! Chooses the installer and client to download.

use std::env::consts::ARCH;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::version::Version;
use crate::syntax::{self, Errors};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Sources {
    /// The version of a new cluster, in quotes: `4.20.3`, or `4.20` for the latest stable 4.20
    /// release. The default comes from `ocp_release_tag`, or from the name of the cluster's
    /// `rhcos_image`. An existing cluster keeps its version.
    version: Option<String>,
    /// The base URL for downloading the installer and `oc`, which must be under
    /// `<architecture>/clients/ocp/<version>`.
    #[serde(default = "default_download_url")]
    download_url: String,
    /// The URL of the installer's tarball. It overrides the URL derived from the version.
    openshift_install_tarball: Option<String>,
    /// The SHA-256 checksum of the installer's tarball. If omitted, the `sha256sum.txt` next to the
    /// tarball must list its checksum.
    openshift_install_sha256: Option<String>,
    /// The URL of the `oc` tarball. It overrides the URL derived from the version.
    openshift_client_tarball: Option<String>,
    /// The SHA-256 checksum of the `oc` tarball. If omitted, the `sha256sum.txt` next to the
    /// tarball must list its checksum.
    openshift_client_sha256: Option<String>,
    /// With a mirror registry, the tag of the release to mirror, such as `4.20.3-ppc64le`.
    ocp_release_tag: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Download {
    /// The tarball's URL.
    url: String,
    /// The tarball's checksum. Empty if none was given.
    sha256: String,
}

impl Sources {
    pub(super) fn check(&self, errors: &mut Errors) {
        let checksums = [
            ("install", &self.openshift_install_sha256),
            ("client", &self.openshift_client_sha256),
        ];
        for (program, given) in checksums {
            let variable = format!("ocp_install_openshift_{program}_sha256");
            errors.allow(&variable, &checksum(given.as_deref()), syntax::SHA256);
        }
        let Some(given) = &self.version else { return };
        if Version::parse(given).is_none_or(|it| it.may_have_lost_a_zero()) {
            errors.0.push(format!(
                "ocp_install_version is {given}. Give one such as \"4.20\" or \"4.20.3\", in quotes."
            ));
        }
    }

    /// Chooses the version of a new cluster. `None` means that the given tarball or the mirrored
    /// release determines it.
    pub(super) fn version(
        &self,
        image: &str,
        is_mirrored: bool,
    ) -> Result<Option<Version>, String> {
        let (given, of_image) =
            (self.version.as_deref().and_then(Version::parse), Version::of_image(image));
        let mirrored = match self.ocp_release_tag.as_deref() {
            _ if !is_mirrored => None,
            Some(tag) => Version::of_tag(tag),
            None => {
                return Err(
                    "The bastion has a mirror registry: give ocp_install_ocp_release_tag.".into()
                );
            }
        };
        if let (Some(given), Some(mirrored)) = (&given, &mirrored)
            && !given.covers(mirrored)
        {
            return Err(format!(
                "ocp_install_version is {given}, but ocp_install_ocp_release_tag is for \
                 {mirrored}. Omit ocp_install_version."
            ));
        }
        match (mirrored.or(given), of_image) {
            (Some(chosen), Some(of_image)) if of_image.minor > chosen.minor => Err(format!(
                "The nodes' image {image} is too new for OpenShift {chosen}. Install {of_image}, or use an older image."
            )),
            (None, None) if !is_mirrored && self.openshift_install_tarball.is_none() => {
                Err("Give ocp_install_version: the version of the nodes' RHCOS image, \
                     such as \"4.20\"."
                    .into())
            }
            (chosen, of_image) => Ok(chosen.or(of_image)),
        }
    }

    pub(super) fn installer(&self, version: Option<&Version>) -> Download {
        let url =
            self.openshift_install_tarball.clone().unwrap_or_else(|| self.url("install", version));
        Download { url, sha256: checksum(self.openshift_install_sha256.as_deref()) }
    }

    pub(super) fn client(&self, version: Option<&Version>) -> Download {
        let url =
            self.openshift_client_tarball.clone().unwrap_or_else(|| self.url("client", version));
        Download { url, sha256: checksum(self.openshift_client_sha256.as_deref()) }
    }

    fn url(&self, program: &str, version: Option<&Version>) -> String {
        let site = self.download_url.trim().trim_end_matches('/');
        let architecture = if ARCH == "powerpc64" { "ppc64le" } else { ARCH };
        let folder = version.map_or_else(|| "stable".to_owned(), Version::folder);
        format!("{site}/{architecture}/clients/ocp/{folder}/openshift-{program}-linux.tar.gz")
    }
}

/// Normalizes a checksum. It may start with `sha256:`, as for Ansible's `get_url`.
fn checksum(given: Option<&str>) -> String {
    given.unwrap_or_default().trim().to_lowercase().trim_start_matches("sha256:").to_owned()
}

fn default_download_url() -> String {
    "https://mirror.openshift.com/pub/openshift-v4".to_owned()
}
