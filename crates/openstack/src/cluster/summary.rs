use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slipway_module::{Changes, NOT_YET_KNOWN, State};

use super::{ClusterOptions, ObservedCluster};
use crate::{
    labels::Labels,
    magnum::{Cluster, Group, with_api_fields},
};

/// The cluster's fields, under the names that openstack.cloud returns.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ClusterSummary {
    /// The cluster's id. In check mode, this is `(not yet known)` for a new cluster.
    id: String,
    /// The same as `id`.
    uuid: String,
    /// The cluster's name.
    name: String,
    /// The id of the cluster's project.
    project_id: Option<String>,
    /// The cluster's status, such as `CREATE_COMPLETE`. Null in check mode if the cluster does not
    /// exist yet.
    status: Option<String>,
    /// Magnum's explanation of the status.
    status_reason: Option<String>,
    /// The reason for each failure, by node group.
    faults: BTreeMap<String, Option<String>>,
    /// `HEALTHY`, `UNHEALTHY` or `UNKNOWN`, if Magnum monitors the cluster's health.
    health_status: Option<String>,
    /// The details behind `health_status`, by cluster component.
    health_status_reason: BTreeMap<String, Option<String>>,
    /// The URL of the API server. Null until the cluster has one.
    api_address: Option<String>,
    /// The Kubernetes version. With the Heat driver, use the label `kube_tag` instead.
    coe_version: Option<String>,
    /// The id of the cluster's template.
    cluster_template_id: Option<String>,
    /// The number of masters.
    master_count: Option<u32>,
    /// The number of nodes in the default worker group.
    node_count: Option<u32>,
    /// The number of nodes in all worker groups.
    total_node_count: Option<u32>,
    /// The masters' addresses.
    master_addresses: Vec<Option<String>>,
    /// The workers' addresses.
    node_addresses: Vec<Option<String>>,
    /// The labels in effect.
    labels: Labels,
    /// The value of the option `flavor`.
    flavor_id: Option<String>,
    /// The value of the option `master_flavor`.
    master_flavor_id: Option<String>,
    /// The value of the option `keypair`.
    keypair: Option<String>,
    /// The value of the option `docker_volume_size`.
    docker_volume_size: Option<u32>,
    /// The value of the option `fixed_network`.
    fixed_network: Option<String>,
    /// The value of the option `fixed_subnet`.
    fixed_subnet: Option<String>,
    /// The value of the option `floating_ip_enabled`.
    #[serde(alias = "floating_ip_enabled")]
    is_floating_ip_enabled: Option<bool>,
    /// The value of the option `master_lb_enabled`.
    #[serde(alias = "master_lb_enabled")]
    is_master_lb_enabled: Option<bool>,
    /// The value of the option `discovery_url`.
    discovery_url: Option<String>,
    /// The value of the option `create_timeout`.
    create_timeout: Option<u32>,
    /// The driver's own id for the cluster, which API version 1.13 calls `cluster_id`.
    #[serde(alias = "cluster_id")]
    stack_id: Option<String>,
    /// When the cluster was created.
    created_at: Option<String>,
    /// When the cluster was last changed.
    updated_at: Option<String>,
}

impl ClusterSummary {
    pub(crate) fn of(cluster: &Cluster) -> Self {
        let own = json!({
            "id": cluster.uuid,
            "uuid": cluster.uuid,
            "name": cluster.name,
            "project_id": cluster.project_id,
            "status": cluster.status.to_string(),
            "cluster_template_id": cluster.template_id,
            "node_count": cluster.default_workers().map(Group::node_count),
            "total_node_count": cluster.fields["node_count"],
        });
        let failed = cluster.groups.iter().filter(|group| group.status.is_failure());
        let reason = |group: &Group| group.fields["status_reason"].as_str().map(str::to_owned);
        Self {
            api_address: cluster.api_address().map(str::to_owned),
            faults: failed.map(|group| (group.name.clone(), reason(group))).collect(),
            ..with_api_fields(&cluster.fields, &own)
        }
    }
}

impl ClusterOptions {
    pub(crate) fn summary(
        &self,
        observed: &ObservedCluster,
        changes: &Changes,
    ) -> Option<ClusterSummary> {
        let stored = observed.cluster.as_ref().map(ClusterSummary::of);
        let name = stored.as_ref().map_or(self.name.trim(), |it| &it.name);
        if self.state == State::Absent || !changes.predict(&format!("cluster {name}")) {
            return stored.filter(|_| self.state == State::Present);
        }
        let mut summary = stored.unwrap_or_else(|| {
            let (name, (labels, _)) = (self.name.trim(), self.labels_to_send(observed));
            let own =
                json!({"id": NOT_YET_KNOWN, "uuid": NOT_YET_KNOWN, "name": name, "labels": labels});
            with_api_fields(&own, &self.settings)
        });
        summary.node_count = self.node_count.or(summary.node_count);
        summary.master_count = self.settings.master_count.or(summary.master_count);
        let takes_template = self
            .plan(observed)
            .steps()
            .any(|step| step.change.after.contains_key("cluster_template"));
        if let Some(template) = observed.template.as_ref().filter(|_| takes_template) {
            summary.cluster_template_id = Some(template.uuid.clone());
        }
        Some(summary)
    }
}
