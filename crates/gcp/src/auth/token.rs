//! Gets an access token, and renews it when it expires.

use std::{env, time::UNIX_EPOCH};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use rustls::{
    SignatureScheme,
    pki_types::{PrivateKeyDer, pem::PemObject},
};
use serde_json::{Value, json};
use slipway_cloud::{Client, Credentials, Digest, Error, Lenient, Request, Token};
use slipway_module::secret;

use super::{Connection, Identity};

const SIGN_IN: &str = "sign in to Google";
const TOKEN_URI: &str = "https://oauth2.googleapis.com/token";
const DEFAULT_SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const METADATA_SERVER: &str = "metadata.google.internal";
/// The lifetime of a signed assertion. Google allows at most an hour.
const ASSERTION_SECONDS: u64 = 3600;

pub(crate) struct Account {
    identity: Identity,
    /// The `aud` claim of an assertion, which may differ from the `token_url` that it is sent to.
    audience: String,
    token_url: String,
    scope: String,
}

impl Account {
    pub(crate) fn new(identity: Identity, options: &Connection) -> Self {
        let audience = identity.setting("token_uri").unwrap_or_else(|| TOKEN_URI.to_owned());
        let token_url = match (&identity, &*audience) {
            (Identity::Machine(account), _) => on_metadata_server(account),
            (_, TOKEN_URI) => {
                format!("{}/token", options.endpoint().replace("{service}", "oauth2"))
            }
            (_, own) => own.to_owned(),
        };
        let scopes = options.scopes.as_ref().filter(|scopes| !scopes.is_empty());
        let scope = scopes.map_or_else(|| DEFAULT_SCOPE.to_owned(), |scopes| scopes.join(" "));
        Self { identity, audience, token_url, scope }
    }

    pub(crate) fn first_token(&self, client: &Client) -> Result<Token, Error> {
        match &self.identity {
            Identity::Token(given) => Ok(Token { value: given.clone(), ..Token::default() }),
            _ => Ok(client.token(self, None)?.value),
        }
    }

    fn assertion(&self, file: &Value) -> Result<String, Error> {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let mut header = json!({"alg": "RS256", "typ": "JWT"});
        if let Some(id) = file["private_key_id"].if_set() {
            header["kid"] = id.into();
        }
        let claims = json!({
            "iss": file["client_email"], "aud": self.audience, "scope": self.scope,
            "iat": now, "exp": now + ASSERTION_SECONDS,
        });
        let signed =
            [header, claims].map(|it| BASE64_URL_SAFE_NO_PAD.encode(it.to_string())).join(".");
        let signature = sign(file["private_key"].text(), &signed).ok_or_else(|| {
            Error::invalid(SIGN_IN, "the service account's private_key is no RSA key in PEM form")
        })?;
        let assertion = format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature));
        secret::conceal(&assertion);
        Ok(assertion)
    }
}

impl Credentials for Account {
    const HEADER: &'static str = "Authorization";
    const PREFIX: &'static str = "Bearer ";

    fn identity(&self) -> (&str, Digest) {
        (&self.token_url, Digest::of(&(&self.identity, &self.audience, &self.scope)))
    }

    fn sign_in(&self, client: &Client) -> Result<Token, Error> {
        let grant = |fields| Request::post(SIGN_IN, &self.token_url, fields).form().repeatable();
        let request = match &self.identity {
            Identity::Token(_) => {
                let why = "access_token is not valid, or has expired. Run again with a new one";
                return Err(Error::invalid(SIGN_IN, why));
            }
            Identity::ServiceAccount(file) => grant(json!({
                "grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer",
                "assertion": self.assertion(file)?,
            })),
            Identity::User(file) => grant(json!({
                "grant_type": "refresh_token",
                "client_id": file["client_id"],
                "client_secret": file["client_secret"],
                "refresh_token": file["refresh_token"],
            })),
            Identity::Machine(_) => {
                Request::get("get a token from the metadata server", &self.token_url)
                    .header("Metadata-Flavor", "Google")
                    .direct()
            }
        };
        Token::of_oauth(&client.send(&request)?)
    }
}

fn sign(key: &str, text: &str) -> Option<Vec<u8>> {
    // A key that was copied out of its JSON file still has escaped newlines.
    let key = PrivateKeyDer::from_pem_slice(key.replace("\\n", "\n").as_bytes()).ok()?;
    let key = slipway_cloud::crypto().key_provider.load_private_key(key).ok()?;
    key.choose_scheme(&[SignatureScheme::RSA_PKCS1_SHA256])?.sign(text.as_bytes()).ok()
}

fn on_metadata_server(account: &str) -> String {
    let host = env::var("GCE_METADATA_HOST").ok().filter(|host| !host.is_empty());
    format!(
        "http://{}/computeMetadata/v1/instance/service-accounts/{}/token",
        host.as_deref().unwrap_or(METADATA_SERVER),
        slipway_cloud::escaped(account).replace("%40", "@"),
    )
}
