//! Signs in to Keystone v3.

use serde_json::{Value, json};
use slipway_cloud::{Client, Credentials, Error, Request, StatusCode};
use slipway_module::Failure;

use super::{
    config::Config,
    identity::{Method, needed},
};

pub(crate) struct Keystone {
    request: Request,
    origin: String,
}

pub(super) struct Token {
    pub(super) value: String,
    pub(super) project_id: String,
    /// Keystone's description of the token: the user, the project and the catalog.
    pub(super) details: Value,
}

impl Keystone {
    pub(super) fn new(config: &Config, method: Method) -> Result<Self, Failure> {
        let url = needed(config, &["auth_url"])?.trim().trim_end_matches('/');
        let url = format!("{}/v3/auth/tokens", url.trim_end_matches("/v3"));
        let action = "sign in to Keystone";
        let mut auth = json!({"identity": method.identity(config)?});
        let request = match (method, method.scope(config)?) {
            // Only validate the token. Exchanging it for a new one would lose its scope.
            (Method::Token, None) => {
                let token = needed(config, &["token"])?.trim();
                Request::get(action, &url)
                    .header("X-Auth-Token", token)
                    .header("X-Subject-Token", token)
            }
            (_, scope) => {
                if let Some(scope) = scope {
                    auth["scope"] = scope;
                }
                Request::post(action, &url, json!({"auth": auth})).repeatable()
            }
        };
        Ok(Self { request, origin: config.origin().to_owned() })
    }

    pub(super) fn sign_in(&self, client: &Client) -> Result<Token, Error> {
        let failed =
            |why: &str| Error::invalid(&self.request.action, why.replace("{origin}", &self.origin));
        let reply = client.send(&self.request).map_err(|error| {
            if error.is(StatusCode::UNAUTHORIZED) || error.is(StatusCode::NOT_FOUND) {
                failed(
                    "it does not accept the credentials from {origin}. Check the user, the \
                        secret, the project and their domains, and that a token or a trust has not \
                        expired",
                )
            } else {
                error
            }
        })?;
        let details = reply.json::<Value>()?.get_mut("token").map(Value::take).unwrap_or_default();
        let value = reply.header("X-Subject-Token").ok_or_else(|| reply.garbled())?;
        let project_id = details["project"]["id"].as_str();
        Ok(Token {
            value: value.to_owned(),
            project_id: project_id
                .ok_or_else(|| failed("no project is given in {origin}. Set project_name"))?
                .to_owned(),
            details,
        })
    }
}

impl Credentials for Keystone {
    const HEADER: &'static str = "X-Auth-Token";

    fn renew(&self, client: &Client) -> Result<String, Error> {
        Ok(self.sign_in(client)?.value)
    }
}
