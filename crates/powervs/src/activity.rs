use serde_json::Value;
use slipway_cloud::Lenient;

/// What IBM is doing with a resource.
pub(crate) enum Activity {
    Idle,
    /// With what it is, to follow "It is".
    Busy(String),
    Leaving,
    Broken(String),
}

impl Activity {
    pub(crate) fn of_volume(volume: &Value) -> Self {
        match volume["state"].text() {
            "available" | "in-use" => Self::Idle,
            "deleting" => Self::Leaving,
            state if state.starts_with("error") => Self::Broken(format!("in state {state}")),
            state => Self::Busy(format!("in state {state}")),
        }
    }
}
