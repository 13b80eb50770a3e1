use serde::Deserialize;
use serde_json::Value;
use slipway_cloud::Lenient;

/// A long-running operation of any API. GKE, Compute and the other APIs each use different fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Operation {
    pub(crate) name: String,
    #[serde(rename = "operationType")]
    pub(crate) kind: String,
    detail: String,
    status: String,
    done: bool,
    error: Value,
    status_message: String,
    target_link: String,
}

impl Operation {
    pub(crate) fn is_done(&self) -> bool {
        self.done || self.status == "DONE"
    }

    pub(super) fn failure(&self) -> Option<String> {
        let messages = [&self.error["message"], &self.error["errors"][0]["message"]];
        let message = messages.into_iter().find_map(Value::if_set).or_else(|| {
            let has_code = self.error["code"].count() != 0;
            has_code.then(|| format!("error {} {}", self.error["code"], self.status_message))
        });
        message.map(|message| message.trim().trim_end_matches('.').to_owned())
    }

    /// The cluster that a GKE operation targets, and the node pool if any. The start of the link is
    /// ignored, because it has the project's number, and `zones` instead of `locations`.
    pub(crate) fn target(&self) -> (&str, Option<&str>) {
        let (_, tail) = self.target_link.split_once("/clusters/").unwrap_or_default();
        let mut parts = tail.split('/');
        (parts.next().unwrap_or_default(), parts.nth(1))
    }

    /// The operation's name and detail, formatted as the end of a sentence.
    pub(crate) fn progress(&self) -> String {
        match self.detail.trim_end_matches('.') {
            "" => format!("({}).", self.name),
            detail => format!("({}): {detail}.", self.name),
        }
    }
}
