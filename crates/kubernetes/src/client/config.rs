//! From the connection options, kubeconfig files and the environment to one configuration.

use std::{
    env,
    path::{Path, PathBuf},
};

use http::Uri;
use kube::{
    Config,
    config::{AuthInfo, Kubeconfig, KubeconfigError},
};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use secrecy::ExposeSecret;
use slipway_module::{Failure, secret, text};

use super::options::{Connection, KubeconfigSource};
use crate::values::NamespaceName;

pub(super) fn resolve(options: &Connection) -> Result<Config, Failure> {
    let host = options.host.as_deref().map(|host| url("host", host, "https")).transpose()?;
    let has_credentials = options.api_key.is_some() || options.client_cert.is_some();
    let names_kubeconfig = options.kubeconfig.is_some() || options.context.is_some();

    let mut config = match host.clone() {
        Some(host) if has_credentials && !names_kubeconfig => Config::new(host),
        host => match (kubeconfig(options)?, host) {
            (Some(kubeconfig), _) => in_context(kubeconfig, options.context.as_deref())?,
            (None, Some(host)) if !names_kubeconfig => Config::new(host),
            (None, _) => {
                Config::incluster().ok().filter(|_| !names_kubeconfig).ok_or_else(|| {
                    Failure::new(
                        "Found no cluster to connect to: there is no kubeconfig in KUBECONFIG or \
                     ~/.kube/config. Give kubeconfig, or host and api_key.",
                    )
                })?
            }
        },
    };
    if let Some(host) = host {
        config.cluster_url = host;
    }
    if has_credentials {
        // Replaced whole: the server would prefer a certificate left over from the kubeconfig.
        config.auth_info = AuthInfo {
            token: options.api_key.as_ref().map(|key| key.expose().trim().into()),
            client_certificate: options.client_cert.clone(),
            client_key: options.client_key.clone(),
            ..AuthInfo::default()
        };
    }
    override_the_rest(&mut config, options)?;

    let AuthInfo { token, password, client_key_data, .. } = &config.auth_info;
    for credential in [token, password, client_key_data].into_iter().flatten() {
        secret::conceal(credential.expose_secret());
    }
    if config.default_namespace.is_empty() {
        "default".clone_into(&mut config.default_namespace);
    }
    NamespaceName::check(&config.default_namespace)
        .map_err(|problem| Failure::new(format!("The kubeconfig's namespace: {problem}")))?;
    Ok(config)
}

fn override_the_rest(config: &mut Config, options: &Connection) -> Result<(), Failure> {
    if let Some(path) = &options.ca_cert {
        config.root_cert = Some(certificates(path)?);
        config.root_cert_file = None;
    }
    if let Some(validate) = options.validate_certs {
        config.accept_invalid_certs = !validate;
    }
    if let Some(proxy) = &options.proxy {
        config.proxy_url = Some(url("proxy", proxy, "http")?);
    }
    if let Some(user) = &options.impersonate_user {
        config.auth_info.impersonate = Some(user.clone());
        config.auth_info.impersonate_groups.clone_from(&options.impersonate_groups);
    }
    Ok(())
}

/// The error leaves the URL out, since it may hold a password.
fn url(option: &str, text: &str, usual_scheme: &str) -> Result<Uri, Failure> {
    let text = text.trim().trim_end_matches('/');
    let whole = if text.contains("://") { text.into() } else { format!("{usual_scheme}://{text}") };
    whole.parse().map_err(|error| Failure::new(format!("{option}: this is not a URL: {error}.")))
}

fn certificates(path: &str) -> Result<Vec<Vec<u8>>, Failure> {
    let read = CertificateDer::pem_file_iter(path)
        .and_then(|all| all.map(|der| der.map(|der| der.to_vec())).collect::<Result<Vec<_>, _>>());
    match read {
        Ok(all) if !all.is_empty() => Ok(all),
        Err(rustls::pki_types::pem::Error::Io(error)) => {
            Err(Failure::new(format!("ca_cert: cannot read {path}: {error}.")))
        }
        _ => Err(Failure::new(format!("ca_cert: {path} holds no certificate in PEM form."))),
    }
}

fn kubeconfig(options: &Connection) -> Result<Option<Kubeconfig>, Failure> {
    let inline = |text: &str| {
        Kubeconfig::from_yaml(text).map(Some).map_err(|error| unusable("given inline", &error))
    };
    match &options.kubeconfig {
        Some(KubeconfigSource::Contents(contents)) => {
            inline(&serde_json::json!(contents).to_string())
        }
        // What a `file` look-up or an ad-hoc command makes of the contents.
        Some(KubeconfigSource::Text(text)) if text.trim().contains(['\n', '{']) => inline(text),
        Some(KubeconfigSource::Text(paths)) => {
            merged(env::split_paths(paths.trim()).map(|path| from_home(&path)))
        }
        None => {
            let listed = env::var_os("KUBECONFIG").filter(|paths| !paths.is_empty());
            let paths = listed.unwrap_or_else(|| from_home(Path::new("~/.kube/config")).into());
            // kubectl passes over the files that are missing here.
            merged(env::split_paths(&paths).filter(|path| path.exists()))
        }
    }
}

fn from_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), env::var_os("HOME")) {
        (Ok(rest), Some(home)) => Path::new(&home).join(rest),
        _ => path.to_owned(),
    }
}

fn merged(mut paths: impl Iterator<Item = PathBuf>) -> Result<Option<Kubeconfig>, Failure> {
    paths.try_fold(None, |earlier: Option<Kubeconfig>, path| {
        let merged = Kubeconfig::read_from(&path).and_then(|mut next| {
            next.current_context.take_if(|context| context.is_empty());
            earlier.unwrap_or_default().merge(next)
        });
        merged.map(Some).map_err(|error| unusable(&path.display().to_string(), &error))
    })
}

fn in_context(mut kubeconfig: Kubeconfig, context: Option<&str>) -> Result<Config, Failure> {
    let chosen = context.map(str::to_owned).or(kubeconfig.current_context.take());
    let names: Vec<&String> = kubeconfig.contexts.iter().map(|context| &context.name).collect();
    if !chosen.as_ref().is_some_and(|chosen| names.contains(&chosen)) {
        let wanted = chosen.map_or("current context".to_owned(), |name| format!("context {name}"));
        let known = if names.is_empty() { "none".to_owned() } else { text::all_of(names) };
        return Err(Failure::new(format!(
            "The kubeconfig has no {wanted}. Set context to one that it has: {known}."
        )));
    }
    kubeconfig.current_context = chosen;
    Config::try_from(kubeconfig).map_err(|error| unusable("in use", &error))
}

fn unusable(which: &str, error: &KubeconfigError) -> Failure {
    let cause = match error {
        // The parser's own message quotes the line, which may hold a token.
        KubeconfigError::Parse(error) => match error.location() {
            Some(at) => format!("it is malformed at line {}, column {}", at.line(), at.column()),
            None => "it is malformed".to_owned(),
        },
        KubeconfigError::ReadConfig(error, _) => error.to_string(),
        other => other.to_string(),
    };
    Failure::new(format!("Cannot use the kubeconfig {which}: {cause}."))
}
