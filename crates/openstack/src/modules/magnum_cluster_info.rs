use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Failure, Module, Query};

use crate::{
    cluster::ClusterSummary,
    group::GroupSummary,
    magnum::{Cluster, Magnum, Reader},
};

/// Read clusters in OpenStack Magnum
///
/// Returns the project's clusters, each with its node groups.
#[derive(Deserialize, JsonSchema)]
pub(super) struct MagnumClusterInfo {
    /// Return only the clusters with this name, or the cluster with this id. The list is empty if
    /// nothing matches.
    name: Option<String>,
    /// Search every project. Requires an administrator.
    #[serde(default)]
    all_projects: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The clusters, oldest first.
    clusters: Vec<ClusterInfo>,
}

#[derive(Serialize, JsonSchema)]
struct ClusterInfo {
    #[serde(flatten)]
    summary: ClusterSummary,
    /// The cluster's node groups.
    node_groups: Vec<GroupSummary>,
}

impl Module for MagnumClusterInfo {
    const NAME: &'static str = "magnum_cluster_info";
    const EXAMPLES: &'static str = include_str!("magnum_cluster_info.yml");
}

impl Query for MagnumClusterInfo {
    type Api = Magnum;
    type Output = Output;

    fn observe(&self, reader: &Reader) -> Result<Output, Failure> {
        let name = self.name.as_deref().map(str::trim);
        let is_wanted = |cluster: &Cluster| {
            let is_in_scope = self.all_projects || reader.is_own(cluster.project_id.as_ref());
            is_in_scope && name.is_none_or(|name| name == cluster.name)
                || name.is_some_and(|id| id.eq_ignore_ascii_case(&cluster.uuid))
        };
        let listed: Vec<_> = reader.clusters()?.into_iter().filter(is_wanted).collect();
        let mut templates = if listed.is_empty() { Vec::new() } else { reader.templates()? };
        let mut clusters = Vec::new();
        for Cluster { uuid, .. } in listed {
            let Some(mut cluster) = reader.cluster_by_id(&uuid)? else { continue };
            reader.identify(&mut cluster, &mut templates)?;
            let mut node_groups = Vec::new();
            for group in &cluster.groups {
                let group = reader.group_details(&cluster, group)?;
                node_groups.extend(group.map(|group| GroupSummary::of(&cluster, &group)));
            }
            clusters.push(ClusterInfo { summary: ClusterSummary::of(&cluster), node_groups });
        }
        Ok(Output { clusters })
    }
}
