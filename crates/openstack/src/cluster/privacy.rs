//! Keeps the API server off the public network. Heat does that for `floating_ip_enabled: false`.
//! The Cluster API drivers ignore that option, and read a label that is true by default.

use crate::{
    labels::{Labels, PUBLIC_API},
    magnum::Cluster,
};

/// Whether a new cluster needs the label. The label is harmless with Heat, so the driver need not
/// be known.
pub(super) fn needs_label(floating_ip_enabled: Option<bool>, labels: &Labels) -> bool {
    floating_ip_enabled == Some(false) && labels.get(PUBLIC_API).is_none()
}

pub(super) fn warning(cluster: &Cluster) -> Option<String> {
    let is_exposed =
        needs_label(cluster.fields["floating_ip_enabled"].as_bool(), &cluster.labels_in_effect());
    (is_exposed && cluster.driver.is_cluster_api != Some(false)).then(|| {
        format!(
            "The API server of {} is public, unless the cloud has another default: {} read \
             floating_ip_enabled, and the cluster lacks the label {PUBLIC_API}. Labels are fixed \
             at creation. This module adds the label to a new cluster, which is then private.",
            cluster.subject(),
            cluster.driver.does_not(),
        )
    })
}
