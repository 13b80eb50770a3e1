//! Writes a kubeconfig atomically, readable only by its owner.

use std::{
    fs::{self, DirBuilder, Permissions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use slipway_module::Failure;
use tempfile::{Builder, NamedTempFile};

use super::{
    Identity,
    existing::{HEADING, PRIVATE},
};

#[derive(Clone, Debug)]
pub(crate) enum FileChange {
    Issue { path: PathBuf, contents: Contents, keeps_a_copy: bool },
    Protect(PathBuf),
    Remove { path: PathBuf, keeps_a_copy: bool },
}

#[derive(Clone, Debug)]
pub(crate) struct Contents {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) server: String,
    /// `None` for a cluster without TLS.
    pub(crate) authority: Option<String>,
}

impl FileChange {
    /// `certify` gets a signing request signed by the CA of the cluster with the given id.
    pub(crate) fn apply(
        &self,
        certify: impl Fn(&str, &Identity) -> Result<String, Failure>,
    ) -> Result<(), Failure> {
        let (path, done) = match self {
            Self::Issue { path, contents, keeps_a_copy } => {
                (path, replace(path, &contents.text(certify)?, *keeps_a_copy))
            }
            Self::Protect(path) => {
                (path, fs::set_permissions(path, Permissions::from_mode(PRIVATE)))
            }
            Self::Remove { path, keeps_a_copy } => {
                let copied = if *keeps_a_copy { keep_a_copy(path) } else { Ok(()) };
                (path, copied.and_then(|()| fs::remove_file(path)))
            }
        };
        done.map_err(|error| Failure::new(format!("Cannot write {}: {error}.", path.display())))
    }
}

impl Contents {
    fn text(
        &self,
        certify: impl Fn(&str, &Identity) -> Result<String, Failure>,
    ) -> Result<String, Failure> {
        let Self { id, name, server, .. } = self;
        let (mut cluster, mut user) = (json!({"server": server}), json!({}));
        if let Some(authority) = &self.authority {
            let identity = Identity::generate()
                .map_err(|error| Failure::new(format!("Cannot make a key: {error}.")))?;
            cluster["certificate-authority-data"] = BASE64_STANDARD.encode(authority).into();
            user["client-certificate-data"] =
                BASE64_STANDARD.encode(certify(id, &identity)?).into();
            user["client-key-data"] = BASE64_STANDARD.encode(identity.key).into();
        }
        // Every entry is named after the cluster, so that several such files can be merged.
        let admin = format!("{name}-admin");
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": admin, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": admin}}],
            "current-context": name,
        });
        let yaml = serde_saphyr::to_string(&config)
            .map_err(|_| Failure::new("Cannot format the kubeconfig."))?;
        Ok(format!("{HEADING}{id}\n{yaml}"))
    }
}

/// The temporary file is created with mode 0600, so the key is never exposed.
fn replace(path: &Path, text: &str, keeps_a_copy: bool) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    if keeps_a_copy {
        keep_a_copy(path)?;
    }
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

fn keep_a_copy(path: &Path) -> io::Result<()> {
    let prefix = format!("{}.", path.file_name().unwrap_or_default().display());
    let folder = path.parent().unwrap_or(path);
    let mut copy = Builder::new().prefix(&prefix).suffix(".old").tempfile_in(folder)?;
    copy.write_all(&fs::read(path)?)?;
    copy.as_file().sync_all()?;
    copy.keep()?;
    Ok(())
}
