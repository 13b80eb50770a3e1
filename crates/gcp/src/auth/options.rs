//! The connection options. Their names and variables are those of google.cloud.

use std::{borrow::Cow, path::PathBuf};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_module::secret::Secret;

use crate::values::ProjectId;

/// The members of a credentials file that are secret.
pub(super) const SECRETS: [&str; 3] = ["private_key", "client_secret", "refresh_token"];

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Connection {
    /// The project's id. With a service account's key, it defaults to that account's project.
    #[schemars(extend("x-env" = ["GCP_PROJECT"]))]
    pub(crate) project: Option<ProjectId>,
    /// Which credentials to use. By default they are the key or the token that is given, or else
    /// `application`: the file in `GOOGLE_APPLICATION_CREDENTIALS`, or the one that
    /// `gcloud auth application-default login` wrote. Only `machineaccount` asks the metadata server.
    #[schemars(extend("x-env" = ["GCP_AUTH_KIND"]))]
    pub(super) auth_kind: Option<AuthKind>,
    /// A service account's key, as a JSON file.
    #[schemars(extend("format" = "path", "x-input-file" = "one"))]
    #[schemars(extend("x-env" = ["GCP_SERVICE_ACCOUNT_FILE"]))]
    pub(super) service_account_file: Option<PathBuf>,
    /// What such a file holds, as text or as a dictionary.
    #[schemars(extend("x-env" = ["GCP_SERVICE_ACCOUNT_CONTENTS"]))]
    pub(super) service_account_contents: Option<Contents>,
    /// With `machineaccount`, the machine's account to use in place of its default one.
    #[schemars(extend("x-env" = ["GCP_SERVICE_ACCOUNT_EMAIL"]))]
    pub(super) service_account_email: Option<String>,
    /// An OAuth access token. It cannot be renewed, so it must outlast the task.
    #[schemars(extend("x-env" = ["GCP_ACCESS_TOKEN"]))]
    pub(super) access_token: Option<Secret>,
    /// The OAuth scopes that a service account's key asks for, in place of `cloud-platform`.
    #[schemars(extend("x-env" = ["GCP_SCOPES"]))]
    pub(super) scopes: Option<Vec<String>>,
    /// The address of Google's APIs, in place of `https://{service}.googleapis.com`. `{service}`
    /// stands for `container`, `oauth2` and the others.
    #[schemars(extend("x-env" = ["GCP_API_ENDPOINT"]))]
    api_endpoint: Option<String>,
    /// A PEM file of the authorities that may sign the servers' certificates, in place of the
    /// system's.
    #[schemars(extend("format" = "path", "x-input-file" = "one"))]
    pub(crate) ca_cert: Option<String>,
    /// Ignored, and accepted so that defaults written for google.cloud serve here too.
    #[serde(rename = "env_type")]
    _env_type: Option<String>,
}

impl Connection {
    /// With `{service}` for an API's name.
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
