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

/// Where a well-known tool keeps its login: the variable that moves the place, the usual place in
/// the home folder, and the files or folders there that matter.
const LOGINS: &[(&str, &str, &[&str])] = &[
    ("AWS_CONFIG_FILE", ".aws/config", &[]),
    ("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials", &[]),
    ("AWS_WEB_IDENTITY_TOKEN_FILE", "", &[]),
    ("", ".aws", &["sso/cache", "login/cache"]),
    ("AZURE_CONFIG_DIR", ".azure", &["azureProfile.json"]),
    ("AZURE_FEDERATED_TOKEN_FILE", "", &[]),
    (
        "CLOUDSDK_CONFIG",
        ".config/gcloud",
        &["active_config", "configurations", "application_default_credentials.json"],
    ),
    ("GOOGLE_APPLICATION_CREDENTIALS", "", &[]),
    ("OCI_CLI_CONFIG_FILE", ".oci/config", &[]),
    ("TELEPORT_HOME", ".tsh", &[]),
    ("", ".kube/cache", &["kubelogin", "oidc-login"]),
];

/// Changes whenever one of the files does. No file is read.
pub(super) fn state(plugin: &Plugin) -> Digest {
    let logins = logins(plugin).into_iter().flat_map(|place| {
        let entries = fs::read_dir(&place).into_iter().flatten().flatten().map(|it| it.path());
        entries.chain([place])
    });
    let mut versions: Vec<Digest> = logins.chain(named_files(plugin)).filter_map(version).collect();
    versions.sort_unstable();
    Digest::of(&versions)
}

fn logins(plugin: &Plugin) -> Vec<PathBuf> {
    let path_in = |variable: &str| {
        let own = plugin.env.iter().flatten().rfind(|it| it.name == variable);
        let value = own.map_or_else(|| env::var(variable).ok(), |own| own.value.clone());
        value.filter(|it| !it.is_empty()).map(PathBuf::from)
    };
    let mut places = Vec::new();
    for (variable, usual, inside) in LOGINS {
        let in_home = || path_in("HOME").filter(|_| !usual.is_empty()).map(|it| it.join(usual));
        let Some(place) = path_in(variable).or_else(in_home) else { continue };
        places.extend(inside.iter().map(|name| place.join(name)));
        places.extend(inside.is_empty().then_some(place));
    }
    places
}

/// The plugin itself, and whatever its arguments and its own variables may name.
fn named_files(plugin: &Plugin) -> impl Iterator<Item = PathBuf> {
    let command = Path::new(plugin.command.get().unwrap_or_default());
    let search_path = env::var_os("PATH").unwrap_or_default();
    let programs: Vec<PathBuf> =
        env::split_paths(&search_path).map(|it| it.join(command)).collect();
    let words = plugin.args.iter().flatten().map(String::as_str);
    let after_flags = words.clone().filter_map(|word| Some(word.split_once('=')?.1));
    let values = plugin.env.iter().flatten().filter_map(|it| it.value.as_deref());
    let named = words.chain(after_flags).chain(values).map(PathBuf::from);
    programs.into_iter().chain([command.to_owned()]).chain(named)
}

fn version(path: PathBuf) -> Option<Digest> {
    let file = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
    Some(Digest::of(&(path, file.ino(), file.len(), file.ctime(), file.ctime_nsec())))
}
