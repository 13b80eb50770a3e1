//! Exchanges an API key for an IAM token, and again whenever the token expires.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use slipway_cloud::{Client, Credentials, Digest, Error, Lenient, Request, Token};
use slipway_module::secret::{self, Secret};

pub(super) const SIGN_IN: &str = "sign in to IBM Cloud";

pub(super) struct ApiKey {
    pub(super) key: Secret,
    pub(super) token_url: String,
}

impl Credentials for ApiKey {
    const HEADER: &'static str = "Authorization";
    const PREFIX: &'static str = "Bearer ";

    fn identity(&self) -> (&str, Digest) {
        (&self.token_url, Digest::of(&self.key()))
    }

    fn sign_in(&self, client: &Client) -> Result<Token, Error> {
        let key = self.key();
        let grant = json!({"grant_type": "urn:ibm:params:oauth:grant-type:apikey", "apikey": key});
        secret::conceal(&slipway_cloud::escaped(key));
        let request = Request::post(SIGN_IN, &self.token_url, grant);
        Token::of_oauth(
            &client.send(&request.form().header("Accept", "application/json").repeatable())?,
        )
    }
}

impl ApiKey {
    fn key(&self) -> &str {
        self.key.expose().trim()
    }
}

/// Reads the account id from the token's JWT claims.
pub(super) fn account_of(token: &str) -> Option<String> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    serde_json::from_slice::<Value>(&claims).ok()?["account"]["bss"].if_set()
}
