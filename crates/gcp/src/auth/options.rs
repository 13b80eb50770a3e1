//! The connection options. Their names and variables are those of google.cloud.

use std::{borrow::Cow, path::PathBuf};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_module::secret::Secret;

use crate::values::ProjectId;

/// The secret fields of a credentials file.
pub(super) const SECRETS: [&str; 3] = ["private_key", "client_secret", "refresh_token"];

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Connection {
    /// The project's id. With a service account's key, it defaults to that account's project.
    #[schemars(extend("x-env" = ["GCP_PROJECT"]))]
    pub(crate) project: Option<ProjectId>,
    /// Which credentials to use. The default is the key or token that you give, or else
    /// `application`: the file in `GOOGLE_APPLICATION_CREDENTIALS`, or the file that
    /// `gcloud auth application-default login` wrote. Only `machineaccount` contacts the metadata
    /// server.
    #[schemars(extend("x-env" = ["GCP_AUTH_KIND"]))]
    pub(super) auth_kind: Option<AuthKind>,
    /// A service account's key, as a JSON file.
    #[schemars(extend("format" = "path", "x-input-file" = "one"))]
    #[schemars(extend("x-env" = ["GCP_SERVICE_ACCOUNT_FILE"]))]
    pub(super) service_account_file: Option<PathBuf>,
    /// The contents of a service account's key file, as text or as a dictionary.
    #[schemars(extend("x-env" = ["GCP_SERVICE_ACCOUNT_CONTENTS"]))]
    pub(super) service_account_contents: Option<Contents>,
    /// With `machineaccount`, which of the machine's service accounts to use instead of the default
    /// one.
    #[schemars(extend("x-env" = ["GCP_SERVICE_ACCOUNT_EMAIL"]))]
    pub(super) service_account_email: Option<String>,
    /// An OAuth access token. It cannot be renewed, so it must stay valid until the task ends.
    #[schemars(extend("x-env" = ["GCP_ACCESS_TOKEN"]))]
    pub(super) access_token: Option<Secret>,
    /// The OAuth scopes to request with a service account's key, instead of `cloud-platform`.
    #[schemars(extend("x-env" = ["GCP_SCOPES"]))]
    pub(super) scopes: Option<Vec<String>>,
    /// The address of Google's APIs, instead of `https://{service}.googleapis.com`. `{service}` is
    /// replaced with each API's name, such as `container` or `oauth2`.
    #[schemars(extend("x-env" = ["GCP_API_ENDPOINT"]))]
    api_endpoint: Option<String>,
    /// A PEM file of CA certificates to verify the servers with, instead of the system's.
    #[schemars(extend("format" = "path", "x-input-file" = "one"))]
    pub(crate) ca_cert: Option<String>,
    /// Ignored. It is accepted so that defaults written for google.cloud also work here.
    #[serde(rename = "env_type")]
    _env_type: Option<String>,
}

impl Connection {
    /// The APIs' base URL, with `{service}` as a placeholder for an API's name.
    pub(crate) fn endpoint(&self) -> &str {
        let given = self.api_endpoint.as_deref().unwrap_or("https://{service}.googleapis.com");
        given.trim().trim_end_matches('/')
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum AuthKind {
    ServiceAccount,
    AccessToken,
    Application,
    MachineAccount,
}

#[derive(Deserialize)]
pub(super) struct Contents(pub(super) Value);

impl JsonSchema for Contents {
    fn schema_name() -> Cow<'static, str> {
        "Contents".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "object"], "x-secret-keys": SECRETS})
    }
}
