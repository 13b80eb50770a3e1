//! Files that Ansible Vault encrypts. The action plugin sends what they hold with the arguments,
//! so that no decrypted copy is written, and a path inside one still starts from its own folder.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use serde_json::Value;

const HEADER: &str = "$ANSIBLE_VAULT;";
/// The argument that holds the contents, by each file's real path.
const ARGUMENT: &str = "_decrypted_files";

static DECRYPTED: OnceLock<HashMap<PathBuf, String>> = OnceLock::new();

pub(crate) fn take_files_from(options: &mut Value) {
    if let Some(files) = options.as_object_mut().and_then(|all| all.shift_remove(ARGUMENT)) {
        DECRYPTED.get_or_init(|| serde_json::from_value(files).unwrap_or_default());
    }
}

/// What the file means, given the text that it has on disk.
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
