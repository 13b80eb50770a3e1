//! Parses and merges kubeconfig files.

use std::{
    collections::BTreeMap,
    path::{self, Path},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_broker::Digest;
use slipway_http::Pem;
use slipway_module::{Failure, input, text};

/// A string that counts as missing when it is empty or null, as in Go.
#[derive(Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
pub(super) struct Field(pub(super) Option<String>);

impl Field {
    pub(super) fn get(&self) -> Option<&str> {
        self.0.as_deref().filter(|text| !text.is_empty())
    }
}

impl From<&str> for Field {
    fn from(text: &str) -> Self {
        Self(Some(text.to_owned()))
    }
}

#[derive(Default, Hash, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Kubeconfig {
    current_context: Field,
    clusters: Option<Vec<Entry>>,
    users: Option<Vec<Entry>>,
    contexts: Option<Vec<Entry>>,
}

/// An entry of any of the file's lists.
#[derive(Default, Hash, Deserialize)]
#[serde(default)]
struct Entry {
    name: Field,
    cluster: Option<Cluster>,
    user: Option<User>,
    context: Option<Context>,
}

#[derive(Default, Hash, Deserialize)]
#[serde(default)]
struct Context {
    cluster: Field,
    user: Field,
    namespace: Field,
}

#[derive(Default, Hash, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Cluster {
    pub(super) server: Field,
    pub(super) tls_server_name: Field,
    pub(super) insecure_skip_tls_verify: Option<bool>,
    pub(super) certificate_authority: Field,
    pub(super) certificate_authority_data: Field,
    pub(super) proxy_url: Field,
    pub(super) extensions: Option<Vec<Named<Value>>>,
}

#[derive(Default, Hash, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct User {
    pub(super) token: Field,
    #[serde(rename = "tokenFile")]
    pub(super) token_file: Field,
    pub(super) username: Field,
    pub(super) password: Field,
    pub(super) client_certificate: Field,
    pub(super) client_certificate_data: Field,
    pub(super) client_key: Field,
    pub(super) client_key_data: Field,
    pub(super) auth_provider: Option<Provider>,
    pub(super) exec: Option<Plugin>,
    pub(super) r#as: Field,
    pub(super) as_uid: Field,
    pub(super) as_groups: Option<Vec<String>>,
    pub(super) as_user_extra: Option<BTreeMap<String, Vec<String>>>,
}

#[derive(Default, Hash, Deserialize)]
#[serde(default)]
pub(super) struct Provider {
    pub(super) name: String,
    pub(super) config: Option<BTreeMap<String, Field>>,
}

#[derive(Default, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Plugin {
    pub(super) api_version: Field,
    pub(super) command: Field,
    pub(super) args: Option<Vec<String>>,
    pub(super) env: Option<Vec<Named<String>>>,
    pub(super) install_hint: Field,
    pub(super) provide_cluster_info: Option<bool>,
}

#[derive(Hash, Deserialize)]
pub(super) struct Named<T> {
    pub(super) name: String,
    #[serde(alias = "extension")]
    pub(super) value: Option<T>,
}

/// The cluster, user and namespace that a context resolves to.
#[derive(Default)]
pub(super) struct ResolvedContext {
    pub(super) cluster_name: Field,
    pub(super) cluster: Cluster,
    pub(super) user: User,
    pub(super) namespace: Field,
    pub(super) kubeconfig: Digest,
}

impl Kubeconfig {
    pub(super) fn inline(text: &str) -> Result<Self, Failure> {
        input::yaml(text).map_err(|why| unusable("given inline", &why))
    }

    /// The first file that defines a name, or the current context, wins.
    pub(super) fn merged(paths: impl Iterator<Item = impl AsRef<Path>>) -> Result<Self, Failure> {
        let mut all = Self::default();
        for path in paths {
            let path = path.as_ref();
            let next = Self::read(path)
                .map_err(|why| unusable(input::quotable(&path.to_string_lossy()), &why))?;
            if all.current_context.get().is_none() {
                all.current_context = next.current_context;
            }
            all.clusters.get_or_insert_default().extend(next.clusters.into_iter().flatten());
            all.users.get_or_insert_default().extend(next.users.into_iter().flatten());
            all.contexts.get_or_insert_default().extend(next.contexts.into_iter().flatten());
        }
        Ok(all)
    }

    /// Relative paths in a file are resolved against the file's folder.
    fn read(path: &Path) -> Result<Self, String> {
        let mut file: Self = input::yaml(&input::file(path).map_err(|error| error.to_string())?)?;
        let folder = path::absolute(path).map_err(|error| error.to_string())?.with_file_name("");
        let clusters = file.clusters.iter_mut().flatten().filter_map(|it| it.cluster.as_mut());
        let mut paths: Vec<&mut Field> = clusters.map(|it| &mut it.certificate_authority).collect();
        for user in file.users.iter_mut().flatten().filter_map(|it| it.user.as_mut()) {
            paths.extend([
                &mut user.token_file,
                &mut user.client_certificate,
                &mut user.client_key,
            ]);
            let command = user.exec.as_mut().map(|plugin| &mut plugin.command);
            paths.extend(command.filter(|name| name.get().is_some_and(|name| name.contains('/'))));
        }
        for path in paths {
            path.0 = path.get().map(|path| folder.join(path).to_string_lossy().into_owned());
        }
        Ok(file)
    }

    pub(super) fn is_empty(&self) -> bool {
        [&self.clusters, &self.contexts].into_iter().flatten().all(Vec::is_empty)
    }

    pub(super) fn choose(self, context: Option<&str>) -> Result<ResolvedContext, Failure> {
        let kubeconfig = Digest::of(&self);
        let name = context.or(self.current_context.get());
        let known =
            text::all_or_none(self.contexts.iter().flatten().filter_map(|it| it.name.get()));
        let context =
            name.and_then(|name| find(self.contexts, Some(name)).context).ok_or_else(|| {
                Failure::new(format!(
                    "The kubeconfig has no {}. Set context to one of its contexts: {known}.",
                    name.map_or("current context".to_owned(), |name| format!("context {name}")),
                ))
            })?;
        Ok(ResolvedContext {
            cluster: find(self.clusters, context.cluster.get()).cluster.unwrap_or_default(),
            user: find(self.users, context.user.get()).user.unwrap_or_default(),
            cluster_name: context.cluster,
            namespace: context.namespace,
            kubeconfig,
        })
    }
}

fn find(entries: Option<Vec<Entry>>, name: Option<&str>) -> Entry {
    entries.into_iter().flatten().find(|entry| entry.name.get() == name).unwrap_or_default()
}

fn unusable(which: &str, why: &str) -> Failure {
    Failure::new(format!("Cannot use the kubeconfig {which}: {why}."))
}

impl Cluster {
    pub(super) fn authorities(&self) -> Result<Option<Pem>, String> {
        pem("certificate-authority", &self.certificate_authority_data, &self.certificate_authority)
    }
}

/// Reads a field that is given inline as `<name>-data` or as a file path in `<name>`.
pub(super) fn pem(name: &str, data: &Field, file: &Field) -> Result<Option<Pem>, String> {
    let Some(data) = data.get() else { return Ok(file.get().map(Pem::from)) };
    let bytes = BASE64_STANDARD
        .decode(data.split_whitespace().collect::<String>())
        .map_err(|_| format!("the kubeconfig's {name}-data is not base64"))?;
    Ok(Some(Pem::Text(String::from_utf8_lossy(&bytes).into_owned())))
}
