//! The connection options. Their names and aliases are those of openstack.cloud.

use std::{borrow::Cow, collections::BTreeMap};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value};

pub(super) const SECRETS: [&str; 4] =
    ["password", "token", "auth_token", "application_credential_secret"];

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct Connection {
    /// The name of a cloud in `clouds.yaml`, or such a cloud's settings as a dictionary.
    ///
    /// If omitted, it is the one that `OS_CLOUD` names, or else the one that the other `OS_*`
    /// variables describe, or else the file's only cloud.
    pub(super) cloud: Option<Cloud>,
    /// Credentials, over those of the cloud: `auth_url`, with `username`, `password`,
    /// `project_name`, `user_domain_name` and `project_domain_name`; or with `token`; or with
    /// `application_credential_id` and `application_credential_secret`. With a password or a token,
    /// `trust_id` can take the place of the project.
    #[schemars(extend("x-secret-keys" = SECRETS))]
    pub(super) auth: Option<BTreeMap<String, String>>,
    /// `password`, `token` or `v3applicationcredential`. If omitted, it follows from the
    /// credentials.
    pub(super) auth_type: Option<String>,
    /// The region whose Magnum to use.
    pub(super) region_name: Option<String>,
    /// Which of Magnum's addresses in the catalog to use. It is `public` unless this option or the
    /// cloud says otherwise.
    #[schemars(extend("x-aliases" = ["endpoint_type"], "enum" = ["public", "internal", "admin"]))]
    pub(super) interface: Option<String>,
    /// Whether to verify the servers' certificates. They are verified unless this option or the
    /// cloud says otherwise.
    #[schemars(extend("x-aliases" = ["verify"]))]
    pub(super) validate_certs: Option<bool>,
    /// A PEM file of the authorities that may sign the servers' certificates, in place of the
    /// system's.
    #[schemars(extend("format" = "path", "x-input-file" = "one", "x-aliases" = ["cacert"]))]
    pub(super) ca_cert: Option<String>,
    /// A PEM file of a client certificate.
    #[schemars(extend("format" = "path", "x-input-file" = "one", "x-aliases" = ["cert"]))]
    pub(super) client_cert: Option<String>,
    /// A PEM file of the key to `client_cert`, if that does not hold it.
    #[schemars(extend("format" = "path", "x-input-file" = "one", "x-aliases" = ["key"]))]
    pub(super) client_key: Option<String>,
    /// The most seconds that one request may take. It is 60 unless this option or the cloud says
    /// otherwise.
    #[schemars(range(min = 1))]
    pub(super) api_timeout: Option<u32>,
    /// Ignored, and accepted so that a task for openstack.cloud runs. `-vvv` logs each request.
    #[serde(rename = "sdk_log_path")]
    _sdk_log_path: Option<String>,
    /// Ignored, like `sdk_log_path`.
    #[serde(rename = "sdk_log_level")]
    _sdk_log_level: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Cloud {
    Name(String),
    Settings(Map<String, Value>),
}

impl JsonSchema for Cloud {
    fn schema_name() -> Cow<'static, str> {
        "Cloud".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "object"], "x-secret-keys": SECRETS})
    }
}
