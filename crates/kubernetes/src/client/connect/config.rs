//! Combines the connection options, kubeconfig files and environment into one configuration.

use std::{env, net::IpAddr, path::Path};

use http::Uri;
use slipway_broker::Digest;
use slipway_http::{host_of, proxy};
use slipway_module::{Failure, input};

use super::{
    kubeconfig::{Cluster, Field, Kubeconfig, ResolvedContext, User},
    options::{Connection, KubeconfigSource},
};
use crate::values::NamespaceName;

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

#[derive(Hash)]
pub(in crate::client) struct Config {
    /// The server's URL, without any user name or password.
    pub(in crate::client) server: Uri,
    pub(in crate::client) namespace: String,
    pub(super) proxy: Option<Uri>,
    pub(super) cluster: Cluster,
    pub(super) user: User,
    /// Of the whole kubeconfig, since a plugin may read more of it than its own entry.
    kubeconfig: Digest,
}

impl Config {
    pub(in crate::client) fn resolve(options: &Connection) -> Result<Self, Failure> {
        let ResolvedContext { cluster_name, mut cluster, mut user, namespace, kubeconfig } =
            choose(options)?;
        override_cluster(&mut cluster, options);
        let server = cluster.server.get().ok_or_else(|| {
            Failure::new(format!(
                "The kubeconfig has no server for its context's cluster, {:?}. Correct the \
                 kubeconfig, or set host.",
                input::quotable(cluster_name.get().unwrap_or_default()),
            ))
        })?;
        let server = server_url(server)?;
        // Like kubectl, never send the kubeconfig's credentials over plain HTTP (`kubectl proxy`).
        if has_credentials(options) || server.scheme_str() == Some("http") {
            user = with_given_credentials(user, options);
        }
        if let Some(name) = &options.impersonate_user {
            let (r#as, as_groups) = (name.as_str().into(), options.impersonate_groups.clone());
            user = User { r#as, as_groups, as_uid: Field::default(), as_user_extra: None, ..user };
        }

        let namespace = namespace.get().unwrap_or("default").trim().to_owned();
        NamespaceName::check(&namespace)
            .map_err(|problem| Failure::new(format!("The kubeconfig's namespace: {problem}")))?;
        let proxy = cluster.proxy_url.get().map(str::to_owned).or_else(|| proxy_variable(&server));
        let proxy = proxy
            .filter(|_| !proxy::is_exempt(&server, options.no_proxy.as_deref().unwrap_or_default()))
            .map(|proxy| url("proxy", &proxy, "http"))
            .transpose()?;
        Ok(Self { server, namespace, proxy, cluster, user, kubeconfig })
    }
}

fn has_credentials(options: &Connection) -> bool {
    options.api_key.is_some() || options.client_cert.is_some()
}

fn choose(options: &Connection) -> Result<ResolvedContext, Failure> {
    let names_kubeconfig = options.kubeconfig.is_some() || options.context.is_some();
    if options.host.is_some() && has_credentials(options) && !names_kubeconfig {
        return Ok(ResolvedContext::default());
    }
    let kubeconfig = kubeconfig(options)?;
    if names_kubeconfig || !kubeconfig.is_empty() {
        return kubeconfig.choose(options.context.as_deref());
    }
    if options.host.is_some() { Some(ResolvedContext::default()) } else { service_account() }
        .ok_or_else(|| {
            Failure::new(
                "Found no cluster to connect to: there is no kubeconfig in KUBECONFIG or \
             ~/.kube/config. Give kubeconfig, or host and api_key.",
            )
        })
}

fn kubeconfig(options: &Connection) -> Result<Kubeconfig, Failure> {
    let from_home = |path: &Path| match (path.strip_prefix("~"), env::var_os("HOME")) {
        (Ok(rest), Some(home)) => Path::new(&home).join(rest),
        _ => path.to_owned(),
    };
    match &options.kubeconfig {
        Some(KubeconfigSource::Contents(contents)) => {
            Kubeconfig::inline(&serde_json::json!(contents).to_string())
        }
        // A `file` lookup or an ad-hoc command passes the contents as a string.
        Some(KubeconfigSource::Text(text)) if text.trim().contains(['\n', '{']) => {
            Kubeconfig::inline(text)
        }
        Some(KubeconfigSource::Text(paths)) => {
            let paths = env::split_paths(paths.trim()).filter(|path| *path != Path::new(""));
            Kubeconfig::merged(paths.map(|path| from_home(&path)))
        }
        None => {
            let listed = env::var_os("KUBECONFIG").filter(|paths| !paths.is_empty());
            let paths = listed.unwrap_or_else(|| "~/.kube/config".into());
            // Like kubectl, skip the files that do not exist.
            let paths = env::split_paths(&paths).map(|path| from_home(&path));
            Kubeconfig::merged(paths.filter(|path| path.exists()))
        }
    }
}

fn service_account() -> Option<ResolvedContext> {
    let (host, port) =
        variable(&["KUBERNETES_SERVICE_HOST"]).zip(variable(&["KUBERNETES_SERVICE_PORT"]))?;
    let host = if host.contains(':') { format!("[{host}]") } else { host };
    let file = |name| format!("{SERVICE_ACCOUNT}/{name}");
    let namespace = || input::file(file("namespace").as_ref()).ok();
    Path::new(&file("token")).exists().then(|| ResolvedContext {
        cluster: Cluster {
            server: Field(Some(format!("https://{host}:{port}"))),
            certificate_authority: Field(Some(file("ca.crt"))),
            ..Cluster::default()
        },
        user: User { token_file: Field(Some(file("token"))), ..User::default() },
        namespace: Field(variable(&["POD_NAMESPACE"]).or_else(namespace)),
        ..ResolvedContext::default()
    })
}

fn override_cluster(cluster: &mut Cluster, options: &Connection) {
    if let Some(host) = &options.host {
        cluster.server = host.as_str().into();
    }
    if let Some(authority) = &options.ca_cert {
        cluster.certificate_authority = authority.as_str().into();
        cluster.certificate_authority_data = Field::default();
        cluster.insecure_skip_tls_verify = None;
    }
    if let Some(validate) = options.validate_certs {
        cluster.insecure_skip_tls_verify = Some(!validate);
    }
    if let Some(proxy) = &options.proxy {
        cluster.proxy_url = proxy.as_str().into();
    }
}

/// Replaces all of the kubeconfig's credentials, because the server would prefer a leftover client
/// certificate to the given ones.
fn with_given_credentials(user: User, options: &Connection) -> User {
    let User { r#as, as_uid, as_groups, as_user_extra, .. } = user;
    User {
        token: Field(options.api_key.as_ref().map(|key| key.expose().to_owned())),
        client_certificate: Field(options.client_cert.clone()),
        client_key: Field(options.client_key.clone()),
        r#as,
        as_uid,
        as_groups,
        as_user_extra,
        ..User::default()
    }
}

/// Reads the proxy variables. Like kubectl, ignores them for a server on this machine.
fn proxy_variable(server: &Uri) -> Option<String> {
    let host = host_of(server);
    let is_local =
        host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    let exceptions = variable(&["NO_PROXY", "no_proxy"]).unwrap_or_default();
    let own = format!("{}_proxy", server.scheme_str()?);
    variable(&[&own.to_uppercase(), &own])
        .filter(|_| !is_local && !proxy::is_exempt(server, &exceptions))
}

fn variable(names: &[&str]) -> Option<String> {
    names.iter().filter_map(|name| env::var(name).ok()).find(|value| !value.is_empty())
}

fn server_url(text: &str) -> Result<Uri, Failure> {
    let given = url("server", text, "https")?;
    let address = given.authority().and_then(|authority| authority.as_str().rsplit('@').next());
    match (given.scheme_str(), address) {
        (Some(scheme @ ("https" | "http")), Some(address)) => {
            url("server", &format!("{address}{}", given.path()), scheme)
        }
        _ => Err(Failure::new("The server's address must start with https:// or http://.")),
    }
}

/// The error leaves the URL out, since it may hold a password.
fn url(of: &str, text: &str, usual_scheme: &str) -> Result<Uri, Failure> {
    let text = text.trim().trim_end_matches('/');
    let whole = if text.contains("://") { text.into() } else { format!("{usual_scheme}://{text}") };
    whole
        .parse()
        .map_err(|error| Failure::new(format!("The {of}'s address is not a URL: {error}.")))
}
