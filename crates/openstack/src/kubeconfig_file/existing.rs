//! Inspects the file that is already at the kubeconfig's path.

use std::{fs, io, os::unix::fs::PermissionsExt, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use slipway_module::Failure;

use super::credentials;

pub(crate) const PRIVATE: u32 = 0o600;
/// The first line of the files that Slipway writes, followed by the cluster's id. Users' files
/// contain this text: never change it.
pub(crate) const HEADING: &str = "# Written by slipway.infra for Magnum cluster ";

pub(crate) struct ExistingFile {
    pub(crate) mode: u32,
    pub(crate) is_blank: bool,
    /// The cluster's id, if Slipway wrote the file.
    id: Option<String>,
    /// Null if the file is not YAML.
    config: Value,
}

impl ExistingFile {
    pub(crate) fn read(path: &Path) -> Result<Option<Self>, Failure> {
        let read = fs::read(path).and_then(|bytes| Ok((bytes, fs::metadata(path)?)));
        let (bytes, metadata) = match read {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|error| {
                Failure::new(format!("Cannot read {}: {error}.", path.display()))
            })?,
        };
        let text = String::from_utf8_lossy(&bytes);
        Ok(Some(Self {
            mode: metadata.permissions().mode() & 0o777,
            is_blank: text.trim().is_empty(),
            id: text.lines().next().and_then(|line| line.strip_prefix(HEADING)).map(str::to_owned),
            config: slipway_module::input::yaml(&text).unwrap_or_default(),
        }))
    }

    pub(crate) fn cluster_count(&self) -> usize {
        self.entries("clusters").count()
    }

    /// Matches by name only, and another project's cluster may have the same name.
    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.entries("clusters").any(|entry| entry["name"] == name)
    }

    pub(crate) fn was_written_for(&self, cluster_id: &str) -> bool {
        self.id.as_deref().is_some_and(|id| id.eq_ignore_ascii_case(cluster_id))
    }

    /// Whether all the file's credentials were issued by this CA, and so can be issued again.
    /// `authority` is `None` for a cluster without TLS.
    pub(crate) fn has_only_credentials_of(&self, authority: Option<&str>) -> bool {
        let is_replaceable = |entry: &Value| {
            let mut fields = entry["user"].as_object().into_iter().flatten();
            fields.all(|(field, value)| match &**field {
                "client-key-data" => entry["user"]["client-certificate-data"].is_string(),
                "client-certificate-data" => {
                    authority.is_some_and(|it| credentials::is_issued_by(&decoded(value), it))
                }
                _ => false,
            })
        };
        self.entries("users").count() == 1 && self.entries("users").all(is_replaceable)
    }

    /// The CA certificate that the file trusts for this server, in PEM.
    pub(crate) fn authority_for(&self, server: &str) -> Option<String> {
        let data = &self.cluster_at(server)?["cluster"]["certificate-authority-data"];
        Some(String::from_utf8_lossy(&decoded(data)).into_owned())
    }

    /// Returns why the file cannot be used for this server, or `None` if it can.
    pub(crate) fn fault(&self, server: &str, authority: Option<&str>) -> Option<&'static str> {
        let Some((cluster, trusted)) = self.cluster_at(server).zip(self.authority_for(server))
        else {
            return Some("not for this API server");
        };
        let authority = authority?;
        if trusted.trim() != authority.trim() {
            return Some("for another certificate authority");
        }
        let context =
            self.entries("contexts").find(|entry| entry["context"]["cluster"] == cluster["name"]);
        let user = self
            .entries("users")
            .find(|entry| context.is_some_and(|it| it["context"]["user"] == entry["name"]));
        let part = |name: &str| user.map(|entry| decoded(&entry["user"][name])).unwrap_or_default();
        credentials::check(&part("client-certificate-data"), &part("client-key-data"), authority)
            .err()
    }

    fn cluster_at(&self, server: &str) -> Option<&Value> {
        self.entries("clusters").find(|entry| entry["cluster"]["server"] == server)
    }

    fn entries(&self, list: &str) -> impl Iterator<Item = &Value> {
        self.config[list].as_array().into_iter().flatten()
    }
}

fn decoded(data: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(data.as_str().unwrap_or_default()).unwrap_or_default()
}
