//! The files that decide whom a credential plugin signs in as.
//!
//! A task such as `gcloud config set account` or `az login` changes the plugin's identity without
//! touching the kubeconfig or the environment.

use std::{
    env, fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use slipway_broker::Digest;

use super::kubeconfig::Plugin;

/// Where a well-known tool keeps something: the variable that moves the place, the usual place in
/// the home folder, and the files or folders there that matter.
type Place = (&'static str, &'static str, &'static [&'static str]);

/// What says whom to sign in as.
const ACCOUNTS: &[Place] = &[
    ("AWS_CONFIG_FILE", ".aws/config", &[]),
    ("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials", &[]),
    ("AWS_WEB_IDENTITY_TOKEN_FILE", "", &[]),
    ("AZURE_CONFIG_DIR", ".azure", &["azureProfile.json"]),
    ("AZURE_FEDERATED_TOKEN_FILE", "", &[]),
    (
        "CLOUDSDK_CONFIG",
        ".config/gcloud",
        &["active_config", "configurations", "application_default_credentials.json"],
    ),
    ("GOOGLE_APPLICATION_CREDENTIALS", "", &[]),
    ("OCI_CLI_CONFIG_FILE", ".oci/config", &[]),
];

/// What a login leaves, and a plugin refreshes.
const SESSIONS: &[Place] = &[
    ("", ".aws", &["sso/cache", "login/cache"]),
    ("TELEPORT_HOME", ".tsh", &[]),
    ("", ".kube/cache", &["kubelogin", "oidc-login"]),
];

/// Changes whenever one of the files does that a plugin only reads.
pub(super) fn inputs(plugin: &Plugin) -> Digest {
    state(files_in(ACCOUNTS, plugin).chain(programs(plugin)))
}

/// The same for the files that a plugin may also write.
pub(super) fn working_files(plugin: &Plugin) -> Digest {
    let words = plugin.args.iter().flatten().map(String::as_str);
    let after_flags = words.clone().filter_map(|word| Some(word.split_once('=')?.1));
    let values = plugin.env.iter().flatten().filter_map(|it| it.value.as_deref());
    let named = words.chain(after_flags).chain(values).map(PathBuf::from);
    state(files_in(SESSIONS, plugin).chain(named))
}

fn state(files: impl Iterator<Item = PathBuf>) -> Digest {
    let mut versions: Vec<Digest> = files.filter_map(version).collect();
    versions.sort_unstable();
    Digest::of(&versions)
}

fn files_in(places: &[Place], plugin: &Plugin) -> impl Iterator<Item = PathBuf> {
    let mut found = Vec::new();
    for (name, usual, inside) in places {
        let home = || variable("HOME", plugin).filter(|_| !usual.is_empty());
        let Some(place) = variable(name, plugin).or_else(|| Some(home()?.join(usual))) else {
            continue;
        };
        found.extend(inside.iter().map(|name| place.join(name)));
        found.extend(inside.is_empty().then_some(place));
    }
    found.into_iter().flat_map(|place| {
        let entries = fs::read_dir(&place).into_iter().flatten().flatten().map(|it| it.path());
        entries.chain([place])
    })
}

/// Wherever the plugin's command may be found.
fn programs(plugin: &Plugin) -> Vec<PathBuf> {
    let command = Path::new(plugin.command.get().unwrap_or_default());
    let folders = variable("PATH", plugin).unwrap_or_default();
    env::split_paths(&folders).map(|it| it.join(command)).chain([command.to_owned()]).collect()
}

fn variable(name: &str, plugin: &Plugin) -> Option<PathBuf> {
    let own = plugin.env.iter().flatten().rfind(|it| it.name == name);
    let value = own.map_or_else(|| env::var(name).ok(), |own| own.value.clone());
    value.filter(|it| !it.is_empty()).map(PathBuf::from)
}

fn version(path: PathBuf) -> Option<Digest> {
    let file = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
    Some(Digest::of(&(path, file.ino(), file.len(), file.ctime(), file.ctime_nsec())))
}
