//! Keeping the API server off the public network. Heat does so for `floating_ip_enabled: false`.
//! The Cluster API drivers ignore that, and go by a label that is true by default.

use crate::{
    labels::{Labels, PUBLIC_API},
    magnum::Cluster,
};

/// Whether a new cluster needs the label. It does no harm with Heat, so the driver need not be known.
pub(super) fn needs_label(floating_ip_enabled: Option<bool>, labels: &Labels) -> bool {
    floating_ip_enabled == Some(false) && labels.get(PUBLIC_API).is_none()
}

pub(super) fn warning(cluster: &Cluster) -> Option<String> {
    let is_exposed =
        needs_label(cluster.fields["floating_ip_enabled"].as_bool(), &cluster.labels_in_effect());
    (is_exposed && cluster.driver.is_cluster_api != Some(false)).then(|| {
        format!(
            "The API server of {} is public, unless the cloud has another default: {} read \
             floating_ip_enabled, and the cluster lacks the label {PUBLIC_API}. That is fixed at \
             creation. A new cluster comes out private.",
            cluster.subject(),
            cluster.driver.does_not(),
        )
    })
}
