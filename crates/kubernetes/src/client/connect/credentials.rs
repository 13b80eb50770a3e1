//! Turns a kubeconfig's user into request headers and a client certificate.

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use slipway_broker::{Digest, Obtained};
use slipway_http::Pem;
use slipway_module::{input, secret};

use super::{
    Config,
    kubeconfig::{self, Field, Provider, User},
    plugin::{self, Issued},
};

pub(super) struct Credentials {
    pub(super) headers: HeaderMap,
    pub(super) certificate: Option<Pem>,
    pub(super) key: Option<Pem>,
    /// What the plugin gave, if one is used.
    pub(super) issued: Option<Obtained<Issued>>,
}

impl Credentials {
    /// A plugin runs once for all the tasks of a play that have the same `settings`.
    pub(super) fn of(
        Config { user, cluster, .. }: &Config,
        settings: Digest,
        refused: Option<&Issued>,
    ) -> Result<Self, String> {
        let mut certificate = kubeconfig::pem(
            "client-certificate",
            &user.client_certificate_data,
            &user.client_certificate,
        )?;
        let mut key = kubeconfig::pem("client-key", &user.client_key_data, &user.client_key)?;
        let mut authorization = match token(user)? {
            Some(token) => Some(scheme("Bearer", &token)),
            None => user.username.get().map(|name| {
                let pair = format!("{name}:{}", user.password.get().unwrap_or_default());
                scheme("Basic", &BASE64_STANDARD.encode(pair))
            }),
        };
        let exec = user.exec.as_ref().filter(|_| authorization.is_none() && certificate.is_none());
        let issued =
            exec.map(|exec| plugin::sign_in(exec, cluster, settings, refused)).transpose()?;
        if let Some(Obtained { value: issued, .. }) = &issued {
            let pem = |field: &Field| field.get().map(|text| Pem::Text(text.to_owned()));
            authorization = issued.token.get().map(|token| scheme("Bearer", token));
            (certificate, key) =
                (pem(&issued.client_certificate_data), pem(&issued.client_key_data));
        }

        let mut headers = HeaderMap::new();
        let authorization =
            authorization.iter().map(|value| ("authorization".to_owned(), &**value));
        for (name, value) in authorization.chain(impersonation(user)) {
            let forbidden =
                || format!("the {name} header would hold a character that HTTP forbids");
            headers
                .try_append(
                    HeaderName::try_from(&name).map_err(|_| forbidden())?,
                    HeaderValue::try_from(value).map_err(|_| forbidden())?,
                )
                .map_err(|_| "there are too many groups or fields to impersonate")?;
        }
        Ok(Self { headers, certificate, key, issued })
    }
}

fn scheme(name: &str, credential: &str) -> String {
    secret::conceal(credential);
    format!("{name} {}", credential.trim())
}

fn token(user: &User) -> Result<Option<String>, String> {
    let given = user.token.get().map(str::to_owned);
    if let Some(path) = user.token_file.get() {
        return input::file(path.as_ref())
            .or_else(|error| {
                given.ok_or_else(|| {
                    format!("the token file {} cannot be read: {error}", input::quotable(path))
                })
            })
            .map(Some);
    }
    match (given, &user.auth_provider) {
        (None, Some(provider)) => provided_token(provider).map(Some),
        (given, _) => Ok(given),
    }
}

/// An expired token is not renewed. That would use up the refresh token, and only kubectl may write
/// the new one to the kubeconfig.
fn provided_token(Provider { name, config }: &Provider) -> Result<String, String> {
    if name != "oidc" {
        return Err(format!(
            "the auth-provider {name} is not supported, and kubectl has removed it too. Use its \
             credential plugin"
        ));
    }
    let token = config.as_ref().and_then(|config| config.get("id-token")?.get());
    Ok(token
        .ok_or("the oidc auth-provider has no id-token. Run any kubectl command to fetch one")?
        .to_owned())
}

fn impersonation(user: &User) -> Vec<(String, &str)> {
    let Some(name) = user.r#as.get() else { return Vec::new() };
    let header = |suffix: &str, value| (format!("impersonate-{suffix}"), value);
    let mut headers = vec![header("user", name)];
    headers.extend(user.as_uid.get().map(|uid| header("uid", uid)));
    headers.extend(user.as_groups.iter().flatten().map(|group| header("group", group)));
    for (key, values) in user.as_user_extra.iter().flatten() {
        let suffix = format!("extra-{}", utf8_percent_encode(key, NON_ALPHANUMERIC));
        headers.extend(values.iter().map(|value| header(&suffix, value)));
    }
    headers
}
