use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use slipway_module::{Failure, secret::Secret};

/// The connection options of kubernetes.core that Slipway has no use for.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct OtherConnection {
    /// Refused, because Kubernetes has no password authentication. Use `api_key` or `kubeconfig`.
    username: Option<String>,
    /// Refused, like `username`.
    password: Option<Secret>,
    /// Accepted, and has no effect: the kubeconfig is never written.
    #[expect(dead_code, reason = "it only has to be accepted")]
    persist_config: Option<bool>,
    /// Refused, unless it is empty. Put the proxy's user and password in `proxy`.
    #[schemars(extend("x-secret-keys" = ["basic_auth", "proxy_basic_auth"]))]
    proxy_headers: Option<Map<String, Value>>,
}

impl OtherConnection {
    pub(crate) fn check(&self) -> Result<(), Failure> {
        const NO_PASSWORDS: &str = "Kubernetes has no password authentication. Sign in first, and \
            give the token as api_key.";
        let has_headers = self.proxy_headers.iter().flatten().any(|(_, it)| !it.is_null());
        let refusals = [
            (self.username.is_some(), "username", NO_PASSWORDS),
            (self.password.is_some(), "password", NO_PASSWORDS),
            (
                has_headers,
                "proxy_headers",
                "this is not supported. Give proxy as http://user:password@host:port instead.",
            ),
        ];
        let given = refusals.into_iter().filter(|(is_given, ..)| *is_given);
        Failure::if_any(given.map(|(_, option, why)| format!("{option}: {why}")).collect())
    }
}
