//! What Google's errors say, and which of them pass.

use std::time::Duration;

use serde_json::Value;
use slipway_cloud::{Error, Lenient};
use slipway_module::Verdict;

use super::{Host, Write};

/// How long a rival's new object, or its deletion, may take to show.
const RIVAL_GRACE: Duration = Duration::from_secs(10);
/// The same for a project, which shows only once it is made.
const PROJECT_GRACE: Duration = Duration::from_secs(30);
/// How long IAM may take to hear of a service agent that has just come into being.
const AGENT_GRACE: Duration = Duration::from_mins(2);
/// How long an API or a billing account that was just turned on may still be said to be off.
pub(crate) const ENABLING_GRACE: Duration = Duration::from_mins(1);
/// How long Google says that a new grant may take to have effect.
const GRANT_GRACE: Duration = Duration::from_mins(7);
/// Not every refusal of a busy cluster has its reason set.
const BUSY_WORDS: [&str; 4] =
    ["incompatible operation", "try again once", "is currently being", "fingerprint"];

/// The APIs' errors, and the token endpoint's.
pub(super) fn explain(body: &Value) -> Option<String> {
    let places = [&body["error"]["message"], &body["error_description"], &body["error"]];
    places.into_iter().find_map(Value::if_set)
}

/// Such as `SERVICE_DISABLED`, or else empty.
pub(crate) fn reason(error: &Error) -> &str {
    let details = error.body()["error"]["details"].items();
    details.iter().find_map(|detail| detail["reason"].as_str()).unwrap_or_default()
}

/// If the write was refused only for now, a verdict that says how long to keep retrying it.
pub(super) fn worth_retrying(error: &Error, write: &Write) -> Option<Verdict> {
    let refusal = &error.body()["error"];
    let says = |words: &str| refusal["message"].text().contains(words);
    let failed = |advice: &str, grace| Verdict::Failed { why: format!("{error}{advice}"), grace };
    let is_busy =
        reason(error) == "CLUSTER_ALREADY_HAS_OPERATION" || BUSY_WORDS.into_iter().any(says);
    Some(match refusal["status"].text() {
        "ABORTED" => Verdict::Pending(error.to_string()),
        "FAILED_PRECONDITION" if is_busy => Verdict::Pending(error.to_string()),
        "FAILED_PRECONDITION" if write.host == Host::ServiceUsage => failed("", ENABLING_GRACE),
        _ if reason(error) == "SERVICE_DISABLED"
            || refusal["errors"][0]["reason"] == "resourceNotReady" =>
        {
            failed("", ENABLING_GRACE)
        }
        "PERMISSION_DENIED" if says("Google Compute Engine: Required") => failed(
            " On a Shared VPC, gcp_project adds the grants, which take some minutes to have effect.",
            GRANT_GRACE,
        ),
        "ALREADY_EXISTS" if write.request.url == "projects" => failed(
            " An id is unique among all of Google's customers, and is never freed: choose another, \
             or get access to that project.",
            PROJECT_GRACE,
        ),
        "ALREADY_EXISTS" | "NOT_FOUND" => failed("", RIVAL_GRACE),
        "INVALID_ARGUMENT" if says("@container-engine-robot.") || says("@cloudservices.") => {
            says("does not exist").then(|| failed("", AGENT_GRACE))?
        }
        _ => return None,
    })
}
