//! The roles that a project's service agents need in the Shared VPC's host project for GKE to work.

use serde_json::{Value, json};
use slipway_cloud::Lenient;

const NETWORK_USER: &str = "roles/compute.networkUser";
const HOST_AGENT_USER: &str = "roles/container.hostServiceAgentUser";

pub(super) fn gke_agent(number: &str) -> String {
    format!("service-{number}@container-engine-robot.iam.gserviceaccount.com")
}

/// Returns the policy with the missing grants added, and a description of each added grant. The
/// descriptions omit the project number, which may not be known yet.
pub(super) fn added(policy: &Value, number: &str) -> (Value, Vec<String>) {
    let (gke, apis) = (gke_agent(number), format!("{number}@cloudservices.gserviceaccount.com"));
    let grants = [
        (HOST_AGENT_USER, &gke, "GKE"),
        (NETWORK_USER, &gke, "GKE"),
        (NETWORK_USER, &apis, "Google APIs"),
    ];
    let (mut bindings, mut missing) = (policy["bindings"].items().to_vec(), Vec::new());
    for (role, account, agent) in grants {
        let member = format!("serviceAccount:{account}");
        // Skip conditional bindings: one may not apply, and must not gain members.
        let is_plain = |binding: &Value| binding["role"] == role && binding["condition"].is_null();
        if bindings.iter().any(|it| is_plain(it) && it["members"].texts().contains(&member)) {
            continue;
        }
        missing.push(format!("{role} for the {agent} service agent"));
        let plain = bindings.iter_mut().find(|binding| is_plain(binding));
        match plain.and_then(|binding| binding["members"].as_array_mut()) {
            Some(members) => members.push(member.into()),
            None => bindings.push(json!({"role": role, "members": [member]})),
        }
    }
    (json!({"version": 3, "etag": policy["etag"], "bindings": bindings}), missing)
}
