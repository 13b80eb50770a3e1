use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::WaitPolicy;

/// The wait options of a module that may move data, which can take far longer than anything else.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Wait {
    /// Whether to wait until the result is usable or deleted, even if nothing was changed. A
    /// permanent failure ends the wait immediately. Work that moves data is always awaited.
    pub(crate) wait: bool,
    /// The maximum time to wait, in seconds. Defaults to 3600 if the task may move data, and
    /// otherwise to 300.
    wait_timeout: Option<u32>,
}

impl Default for Wait {
    fn default() -> Self {
        Self { wait: true, wait_timeout: None }
    }
}

impl Wait {
    pub(crate) fn policy(self, may_move_data: bool) -> WaitPolicy {
        let seconds = self.wait_timeout.unwrap_or(if may_move_data { 3600 } else { 300 });
        WaitPolicy { until_usable: self.wait, timeout: Duration::from_secs(seconds.into()) }
    }
}
