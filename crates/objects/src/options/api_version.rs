use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ApiVersion {
    /// The API version of `kind`. Without a group, as in `v1`, the kind is looked for in every group.
    #[schemars(extend("x-aliases" = ["api", "version"]))]
    pub(crate) api_version: String,
}

impl Default for ApiVersion {
    fn default() -> Self {
        Self { api_version: "v1".to_owned() }
    }
}
