//! Refuses changes to cluster settings that are fixed at creation.

use slipway_module::{
    fields::{Difference, Settings},
    text,
};

use super::{ClusterOptions, ObservedCluster, settings::ClusterSettings};
use crate::{
    labels::{Inherited, KUBE_TAG, Labels, PUBLIC_API},
    magnum::{Cluster, Driver, with_api_fields},
    upgrade::{self, KubeVersion},
};

impl ClusterOptions {
    pub(super) fn check_fixed_fields(
        &self,
        cluster: &Cluster,
        observed: &ObservedCluster,
    ) -> Result<(), String> {
        let current: ClusterSettings = with_api_fields(&cluster.fields, &());
        let mut differences = current.differences(&self.settings);
        differences.extend(
            self.labels.iter().filter_map(|it| self.label_difference(it, cluster, observed)),
        );
        Difference::immutable(&differences).map_or(Ok(()), |changes| {
            let fixed = differences.iter().filter(|it| !it.in_place);
            let is_version = fixed.clone().any(|it| it.wanted.get(KUBE_TAG).is_some());
            Err(format!(
                "Cannot change {}, {changes}: that is fixed when a cluster is created. Leave the \
                 option out. {}",
                cluster.subject(),
                if is_version && cluster.driver.upgrade.is_some() {
                    "For another version of Kubernetes, give a cluster_template that has it.".into()
                } else {
                    alternative(cluster.driver, fixed.map(|it| it.field))
                },
            ))
        })
    }

    fn label_difference(
        &self,
        given: &Labels,
        cluster: &Cluster,
        observed: &ObservedCluster,
    ) -> Option<Difference> {
        let mut stored: Inherited = with_api_fields(&cluster.fields, &());
        if cluster.fields["floating_ip_enabled"] == false && given.get(PUBLIC_API).is_none() {
            // The module adds this label at creation, so the task need not give it.
            stored.labels.0.retain(|key, value| key != PUBLIC_API || value != "false");
        }
        stored.accept_tag(given, |tag| is_or_will_be_reached(tag, cluster, observed));
        stored.difference(given, self.merge_labels, cluster.status.is_pristine())
    }
}

fn is_or_will_be_reached(tag: &str, cluster: &Cluster, observed: &ObservedCluster) -> bool {
    let target = observed.target_version(cluster);
    target.is_ok_and(|it| KubeVersion::parse(tag) == Some(it)) || upgrade::has_reached(cluster, tag)
}

/// Advises the user how to get settings that an existing cluster cannot change.
pub(super) fn alternative<'a>(driver: &Driver, names: impl Iterator<Item = &'a str>) -> String {
    let (of_groups, others): (Vec<_>, Vec<_>) = names.partition(|name| {
        matches!(*name, "flavor" | "image" | "docker_volume_size")
            && !driver.ignores_in_groups(name)
    });
    let for_workers =
        format!("For workers with another {}, add a node group.", text::all_of(&of_groups));
    match (of_groups.is_empty(), others.is_empty()) {
        (true, _) => "Only a new cluster can have different values.".to_owned(),
        (false, true) => for_workers,
        (false, false) => format!("{for_workers} The other changes need a new cluster."),
    }
}
