//! Exchanges an API key for an IAM token, and again whenever the token expires.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use slipway_cloud::{Client, Credentials, Error, Lenient, Request};
use slipway_module::secret::{self, Secret};

pub(super) const SIGN_IN: &str = "sign in to IBM Cloud";

pub(super) struct ApiKey {
    pub(super) key: Secret,
    pub(super) token_url: String,
}

impl Credentials for ApiKey {
    const HEADER: &'static str = "Authorization";

    fn renew(&self, client: &Client) -> Result<String, Error> {
        let key = self.key.expose().trim();
        secret::conceal(&slipway_cloud::escaped(key));
        let grant = json!({"grant_type": "urn:ibm:params:oauth:grant-type:apikey", "apikey": key});
        let request = Request::post(SIGN_IN, &self.token_url, grant);
        let reply =
            client.send(&request.form().header("Accept", "application/json").repeatable())?;
        let token =
            reply.json::<Value>()?["access_token"].if_set().ok_or_else(|| reply.garbled())?;
        secret::conceal(&token);
        Ok(format!("Bearer {token}"))
    }
}

/// Reads the account id from the token's JWT claims.
pub(super) fn account_of(token: &str) -> Option<String> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    serde_json::from_slice::<Value>(&claims).ok()?["account"]["bss"].if_set()
}
