//! Signs in to Keystone v3.

use jiff::Timestamp;
use serde_json::{Value, json};
use slipway_cloud::{
    Client, Credentials, Digest, Error, Lenient, Reply, Request, StatusCode, Token, escaped,
};
use slipway_module::Failure;

use super::{
    config::Config,
    identity::{Method, needed},
};

pub(crate) struct Keystone {
    request: Request,
    origin: String,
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

    /// Reads the token's project. Magnum goes on accepting a revoked token for minutes, and what
    /// Keystone says about the token itself may come from its cache.
    pub(super) fn check_of(&self, token: &Token) -> Request {
        let base = self.request.url.trim_end_matches("/auth/tokens");
        let url = format!("{base}/projects/{}", escaped(token.details["project"]["id"].text()));
        Request::get("check the token", url).header(Self::HEADER, &token.value)
    }
}

impl Credentials for Keystone {
    const HEADER: &'static str = "X-Auth-Token";
    const PREFIX: &'static str = "";

    fn identity(&self) -> (&str, Digest) {
        (&self.request.url, self.request.digest())
    }

    /// After a rename, the credentials may mean another project than they did.
    fn confirms(reply: &Reply, token: &Token) -> bool {
        let now = reply.json::<Value>().unwrap_or_default();
        now["project"]["name"] == token.details["project"]["name"]
    }

    /// The token's details are Keystone's description of it: the user, the project and the catalog.
    fn sign_in(&self, client: &Client) -> Result<Token, Error> {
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
        if !details["project"]["id"].is_string() {
            return Err(failed("no project is given in {origin}. Set project_name"));
        }
        let expiry = details["expires_at"].as_str().and_then(|it| it.parse::<Timestamp>().ok());
        Ok(Token { value: value.to_owned(), expiry: expiry.map(Into::into), details })
    }
}
