//! RBAC for the provisioner and the server, each of which has its own service account.

use serde_json::{Value, json};
use slipway_kubernetes::manage::{Metadata, Plan};

use super::{
    names::{ADOPTED_CLASS, Component, NAMESPACE_ANNOTATION},
    observed::ObservedProvisioner,
};

pub(super) const OPENSHIFT_SECURITY: &str = "security.openshift.io";
pub(super) const HOST_MOUNT_SCC: &str = "hostmount-anyuid";
pub(super) const PRIVILEGED_SCC: &str = "privileged";

/// Plans the service accounts and roles. They come one stage before the bindings, because the API
/// server checks a binding against its role.
pub(super) fn plan_roles(
    observed: &ObservedProvisioner,
    components: &[Component],
    given: &Metadata,
    plan: &mut Plan,
) {
    for &component in components {
        let (objects, metadata) =
            (observed.objects(component), observed.names.marked(component, given));
        plan.extend(
            objects.account.ensure(&json!({"automountServiceAccountToken": null}), &metadata),
        );
        let rules = rules_in_namespace(observed, component);
        if !rules.is_empty() {
            plan.extend(objects.role.ensure(&json!({"rules": rules}), &metadata));
        }
    }
    let role = json!({"rules": rules_in_cluster(), "aggregationRule": null});
    plan.extend(
        observed.cluster_role.ensure(&role, &observed.names.marked(Component::Provisioner, given)),
    );
}

/// The cluster role binding also stores the provisioner's state in annotations, such as
/// `adopted_class`.
pub(super) fn plan_bindings(
    observed: &ObservedProvisioner,
    components: &[Component],
    given: &Metadata,
    adopted_class: Option<String>,
    plan: &mut Plan,
) {
    let binding = |kind: &str, role: &str, component| {
        let account = observed.names.of(component);
        json!({
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": role},
            "subjects": [
                {"kind": "ServiceAccount", "namespace": account.namespace, "name": account.name},
            ],
        })
    };
    for &component in components.iter().filter(|component| has_role(observed, **component)) {
        let objects = observed.objects(component);
        let manifest = binding("Role", &objects.role.key.name, component);
        plan.extend(objects.binding.ensure(&manifest, &observed.names.marked(component, given)));
    }
    let manifest = binding("ClusterRole", &observed.cluster_role.key.name, Component::Provisioner);
    let metadata = observed.names.marked(Component::Provisioner, given);
    let mut metadata = metadata.annotated(NAMESPACE_ANNOTATION, &observed.names.namespace);
    if let Some(record) = adopted_class {
        metadata = metadata.annotated(ADOPTED_CLASS, &record);
    }
    plan.extend(observed.cluster_binding.ensure(&manifest, &metadata));
}

pub(super) fn has_role(observed: &ObservedProvisioner, component: Component) -> bool {
    !rules_in_namespace(observed, component).is_empty()
}

fn rules_in_cluster() -> Vec<Value> {
    vec![
        // Without `get`, the provisioner silently never deletes a volume.
        rule("", "persistentvolumes", &["get", "list", "watch", "create", "delete"]),
        rule("", "persistentvolumeclaims", &["get", "list", "watch", "update"]),
        rule("storage.k8s.io", "storageclasses", &["get", "list", "watch"]),
        // For WaitForFirstConsumer.
        rule("", "nodes", &["get"]),
        rule("", "events", &["create", "patch"]),
    ]
}

fn rules_in_namespace(observed: &ObservedProvisioner, component: Component) -> Vec<Value> {
    let is_server = component == Component::Server;
    // The provisioner's leader election uses Endpoints. It does not support Leases.
    let election = (!is_server).then(|| rule("", "endpoints", &["get", "create", "update"]));
    let constraint = observed.is_openshift.then(|| {
        let mut rule = rule(OPENSHIFT_SECURITY, "securitycontextconstraints", &["use"]);
        rule["resourceNames"] = json!([if is_server { PRIVILEGED_SCC } else { HOST_MOUNT_SCC }]);
        rule
    });
    election.into_iter().chain(constraint).collect()
}

fn rule(group: &str, resource: &str, verbs: &[&str]) -> Value {
    json!({"apiGroups": [group], "resources": [resource], "verbs": verbs, "resourceNames": null})
}
