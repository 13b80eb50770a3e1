use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::Patience;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Wait {
    /// Whether to wait until Magnum has finished, even with work that was already under way. A step
    /// that Magnum cannot take yet is waited for regardless.
    wait: bool,
    /// The most seconds to wait.
    #[schemars(extend("x-aliases" = ["timeout"]))]
    wait_timeout: u32,
}

impl Default for Wait {
    fn default() -> Self {
        Self { wait: true, wait_timeout: 3600 }
    }
}

impl From<Wait> for Patience {
    fn from(Wait { wait, wait_timeout }: Wait) -> Self {
        Self { until_usable: wait, timeout: Duration::from_secs(wait_timeout.into()) }
    }
}
