use serde_json::Value;
use slipway_cloud::Lenient;

/// A resource's state, reduced to the cases that planning distinguishes.
pub(crate) enum Activity {
    Idle,
    /// An operation is in progress. The text completes the sentence "The resource is ...".
    Busy(String),
    Deleting,
    Broken(String),
}

impl Activity {
    pub(crate) fn of_volume(volume: &Value) -> Self {
        match volume["state"].text() {
            "available" | "in-use" => Self::Idle,
            "deleting" => Self::Deleting,
            state if state.starts_with("error") => Self::Broken(format!("in state {state}")),
            state => Self::Busy(format!("in state {state}")),
        }
    }
}
