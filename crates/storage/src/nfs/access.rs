//! The rights of the provisioner and of the server, each under an account of its own.

use serde_json::{Value, json};
use slipway_kubernetes::manage::{Metadata, Plan};

use super::{
    found::Found,
    names::{ADOPTED_CLASS, Component, HOME},
};

pub(super) const OPENSHIFT_SECURITY: &str = "security.openshift.io";
pub(super) const HOST_MOUNT_SCC: &str = "hostmount-anyuid";
pub(super) const PRIVILEGED_SCC: &str = "privileged";

/// The accounts and roles, which come a stage before their bindings: the API server checks a
/// binding against its role.
pub(super) fn plan_roles(
    found: &Found,
    components: &[Component],
    given: &Metadata,
    plan: &mut Plan,
) {
    for &component in components {
        let (unit, metadata) = (found.unit(component), found.names.marked(component, given));
        plan.extend(unit.account.ensure(&json!({"automountServiceAccountToken": null}), &metadata));
        let rules = rules_in_namespace(found, component);
        if !rules.is_empty() {
            plan.extend(unit.role.ensure(&json!({"rules": rules}), &metadata));
        }
    }
    let role = json!({"rules": rules_in_cluster(), "aggregationRule": null});
    plan.extend(
        found.cluster_role.ensure(&role, &found.names.marked(Component::Provisioner, given)),
    );
}

/// The cluster role binding also keeps the provisioner's records, such as `adopted_class`.
pub(super) fn plan_bindings(
    found: &Found,
    components: &[Component],
    given: &Metadata,
    adopted_class: Option<String>,
    plan: &mut Plan,
) {
    let binding = |kind: &str, role: &str, component| {
        let account = found.names.of(component);
        json!({
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": role},
            "subjects": [
                {"kind": "ServiceAccount", "namespace": account.namespace, "name": account.name},
            ],
        })
    };
    for &component in components.iter().filter(|component| has_role(found, **component)) {
        let unit = found.unit(component);
        let manifest = binding("Role", &unit.role.key.name, component);
        plan.extend(unit.binding.ensure(&manifest, &found.names.marked(component, given)));
    }
    let manifest = binding("ClusterRole", &found.cluster_role.key.name, Component::Provisioner);
    let metadata = found.names.marked(Component::Provisioner, given);
    let mut metadata = metadata.annotated(HOME, &found.names.namespace);
    if let Some(record) = adopted_class {
        metadata = metadata.annotated(ADOPTED_CLASS, &record);
    }
    plan.extend(found.cluster_binding.ensure(&manifest, &metadata));
}

pub(super) fn has_role(found: &Found, component: Component) -> bool {
    !rules_in_namespace(found, component).is_empty()
}

fn rules_in_cluster() -> Vec<Value> {
    vec![
        // Without `get`, deletion silently never happens.
        rule("", "persistentvolumes", &["get", "list", "watch", "create", "delete"]),
        rule("", "persistentvolumeclaims", &["get", "list", "watch", "update"]),
        rule("storage.k8s.io", "storageclasses", &["get", "list", "watch"]),
        // For WaitForFirstConsumer.
        rule("", "nodes", &["get"]),
        rule("", "events", &["create", "patch"]),
    ]
}

fn rules_in_namespace(found: &Found, component: Component) -> Vec<Value> {
    let is_server = component == Component::Server;
    // Its leader election knows no Leases.
    let election = (!is_server).then(|| rule("", "endpoints", &["get", "create", "update"]));
    let constraint = found.is_openshift.then(|| {
        let mut rule = rule(OPENSHIFT_SECURITY, "securitycontextconstraints", &["use"]);
        rule["resourceNames"] = json!([if is_server { PRIVILEGED_SCC } else { HOST_MOUNT_SCC }]);
        rule
    });
    election.into_iter().chain(constraint).collect()
}

fn rule(group: &str, resource: &str, verbs: &[&str]) -> Value {
    json!({"apiGroups": [group], "resources": [resource], "verbs": verbs, "resourceNames": null})
}
