//! The connection options. Their names, aliases and environment variables match kubernetes.core.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value};
use slipway_module::{schema::rules, secret::Secret};

#[derive(Deserialize, JsonSchema)]
#[schemars(transform = rules::together(&["client_cert", "client_key"]))]
#[schemars(transform = rules::required_by("impersonate_groups", &["impersonate_user"]))]
pub struct Connection {
    /// The path of a kubeconfig file, or its contents as a dictionary.
    ///
    /// It is not needed if you give `host` with `api_key` or `client_cert`. Otherwise, if it is
    /// omitted, the module tries the files in `KUBECONFIG`, then `~/.kube/config`, then the pod's
    /// service account.
    #[schemars(extend("x-input-file" = "several", "x-env" = ["K8S_AUTH_KUBECONFIG"]))]
    pub(super) kubeconfig: Option<KubeconfigSource>,
    /// The kubeconfig context to use instead of the current context.
    #[schemars(extend("x-env" = ["K8S_AUTH_CONTEXT"]))]
    pub(super) context: Option<String>,
    /// The API server's URL.
    #[schemars(extend("x-env" = ["K8S_AUTH_HOST"]))]
    pub(super) host: Option<String>,
    /// A bearer token to use instead of the kubeconfig's credentials.
    #[schemars(extend("x-env" = ["K8S_AUTH_API_KEY"]))]
    pub(super) api_key: Option<Secret>,
    /// A PEM file of the certificate authorities to trust for the API server's certificate. If the
    /// file is empty, the system's authorities are used.
    #[schemars(extend("format" = "path", "x-input-file" = "one", "x-aliases" = ["ssl_ca_cert"]))]
    #[schemars(extend("x-env" = ["K8S_AUTH_CA_CERT", "K8S_AUTH_SSL_CA_CERT"]))]
    pub(super) ca_cert: Option<String>,
    /// A PEM file with a client certificate to use instead of the kubeconfig's credentials.
    #[schemars(extend("format" = "path", "x-input-file" = "one", "x-aliases" = ["cert_file"]))]
    #[schemars(extend("x-env" = ["K8S_AUTH_CLIENT_CERT", "K8S_AUTH_CERT_FILE"]))]
    pub(super) client_cert: Option<String>,
    /// A PEM file with the private key for `client_cert`.
    #[schemars(extend("format" = "path", "x-input-file" = "one", "x-aliases" = ["key_file"]))]
    #[schemars(extend("x-env" = ["K8S_AUTH_CLIENT_KEY", "K8S_AUTH_KEY_FILE"]))]
    pub(super) client_key: Option<String>,
    /// Whether to verify the API server's certificate. It is verified unless this option or the
    /// kubeconfig says otherwise.
    #[schemars(extend("x-aliases" = ["verify_ssl"]))]
    #[schemars(extend("x-env" = ["K8S_AUTH_VALIDATE_CERTS", "K8S_AUTH_VERIFY_SSL"]))]
    pub(super) validate_certs: Option<bool>,
    /// The URL of an HTTP, HTTPS or SOCKS5 proxy. Overrides the kubeconfig's proxy
    /// and `HTTPS_PROXY`.
    #[schemars(extend("x-env" = ["K8S_AUTH_PROXY"]))]
    pub(super) proxy: Option<String>,
    /// Hosts, domains and address ranges to reach without a proxy, separated by commas.
    #[schemars(extend("x-env" = ["K8S_AUTH_NO_PROXY"]))]
    pub(super) no_proxy: Option<String>,
    /// A user to impersonate.
    #[schemars(extend("x-env" = ["K8S_AUTH_IMPERSONATE_USER"]))]
    pub(super) impersonate_user: Option<String>,
    /// Groups to impersonate.
    #[schemars(extend("x-env" = ["K8S_AUTH_IMPERSONATE_GROUPS"]))]
    pub(super) impersonate_groups: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum KubeconfigSource {
    Text(String),
    Contents(Map<String, Value>),
}

impl JsonSchema for KubeconfigSource {
    fn schema_name() -> Cow<'static, str> {
        "Kubeconfig".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": ["string", "object"],
            "x-secret-keys": [
                "token", "password", "client-key-data",
                "access-token", "id-token", "refresh-token", "client-secret",
            ],
        })
    }
}
