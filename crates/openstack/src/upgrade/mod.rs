//! Code shared by cluster upgrades and node group upgrades.

mod version;

use serde_json::json;
use slipway_cloud::Request;

pub(crate) use self::version::KubeVersion;
use crate::{
    labels::KUBE_TAG,
    magnum::{Cluster, Effect, Feature, Group, Operation, Version, Write},
};

/// How many nodes an upgrade replaces at a time, unless the task sets `max_batch_size`.
pub(crate) fn default_batch_size() -> u32 {
    1
}

/// The Kubernetes version that the cluster runs. The source depends on the driver: Heat reports
/// only a default as `coe_version`, and Cluster API never updates `kube_tag`.
pub(crate) fn running_version(cluster: &Cluster) -> Option<KubeVersion> {
    let reported = cluster.fields["coe_version"].as_str().and_then(KubeVersion::parse);
    reported.filter(|_| cluster.driver.is_cluster_api != Some(false)).or_else(|| tagged(cluster))
}

pub(crate) fn tagged(cluster: &Cluster) -> Option<KubeVersion> {
    cluster.fields["labels"][KUBE_TAG].as_str().and_then(KubeVersion::parse)
}

/// Whether the cluster runs the version of this `kube_tag`, or may have been upgraded past it.
pub(crate) fn has_reached(cluster: &Cluster, tag: &str) -> bool {
    let Some(version) = KubeVersion::parse(tag) else { return false };
    let running = running_version(cluster).filter(|_| cluster.driver.upgrade.is_some());
    running.is_some_and(|it| it == version || it > version && !cluster.status.is_pristine())
}

/// Builds an upgrade request. Without a group, the request upgrades the masters, the default
/// workers and, with most drivers, the other groups.
pub(crate) fn request(
    cluster: &Cluster,
    group: Option<&Group>,
    template_id: &str,
    max_batch_size: u32,
    version: Version,
) -> Result<Write, String> {
    version.allows(Feature::UPGRADE)?;
    // Magnum documents `max_batch_size` as optional, but returns 500 without it.
    let mut body = json!({"cluster_template": template_id, "max_batch_size": max_batch_size});
    if let Some(group) = group {
        body["nodegroup"] = group.uuid.as_str().into();
    }
    let subject = group.map_or_else(|| cluster.subject(), |group| cluster.subject_of(group));
    let path = format!("v1/clusters/{}/actions/upgrade", cluster.uuid);
    Ok(Operation::on(
        cluster,
        Request::post(format!("upgrade {subject}"), path, body),
        Effect::Upgrade,
    ))
}
