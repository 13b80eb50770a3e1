use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::Patience;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Wait {
    /// Whether to wait until the result is usable, or gone, even if nothing was changed. A cause
    /// that cannot heal ends the wait at once.
    pub(crate) wait: bool,
    /// The most seconds to wait.
    wait_timeout: u32,
}

impl Default for Wait {
    fn default() -> Self {
        Self { wait: true, wait_timeout: 300 }
    }
}

impl From<Wait> for Patience {
    fn from(Wait { wait, wait_timeout }: Wait) -> Self {
        Self { until_usable: wait, timeout: Duration::from_secs(wait_timeout.into()) }
    }
}
