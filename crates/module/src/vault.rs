//! Files encrypted with Ansible Vault. The action plugin sends their plain text with
//! the arguments, so no decrypted copy is written, and relative paths in a file still
//! start from that file's folder.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use serde_json::Value;

const HEADER: &str = "$ANSIBLE_VAULT;";
/// The argument that holds the decrypted contents, keyed by each file's canonical path.
const ARGUMENT: &str = "_decrypted_files";

static DECRYPTED: OnceLock<HashMap<PathBuf, String>> = OnceLock::new();

pub(crate) fn take_files_from(options: &mut Value) {
    if let Some(files) = options.as_object_mut().and_then(|all| all.shift_remove(ARGUMENT)) {
        DECRYPTED.get_or_init(|| serde_json::from_value(files).unwrap_or_default());
    }
}

/// Returns the decrypted contents if `text` is encrypted, and otherwise `text` itself.
pub(crate) fn plain_text(path: &Path, text: String) -> io::Result<String> {
    if !text.starts_with(HEADER) {
        return Ok(text);
    }
    let real_path = fs::canonicalize(path)?;
    DECRYPTED.get().and_then(|files| files.get(&real_path)).cloned().ok_or_else(|| {
        io::Error::other(
            "it is encrypted with Ansible Vault. To have it decrypted, name it in an option of a \
             task that runs on the controller",
        )
    })
}
