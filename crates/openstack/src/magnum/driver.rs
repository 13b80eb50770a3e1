//! What each cluster driver does with a request. Magnum's API stores every request the same way,
//! and the driver decides whether to act on it.
//!
//! These facts come from the source of Magnum 17.0.2 to 22.0.0 (Heat), magnum-capi-helm 1.4.0 and
//! magnum-cluster-api 0.38.1 (vexxhost).

use super::{Template, is_id};

#[derive(Debug)]
pub(crate) struct Driver {
    /// The driver's name as messages use it, such as "the Heat driver".
    pub(crate) name: &'static str,
    /// `None` if the driver refuses every upgrade.
    pub(crate) upgrade: Option<Upgrade>,
    /// Whether a label that the cluster lacks is taken from its current template.
    pub(crate) reads_template_labels: bool,
    pub(crate) masters: Masters,
    /// How the driver names a group's servers. `None` if the driver ignores `nodes_to_remove`.
    pub(crate) server_names: Option<ServerNames>,
    /// The node group options that are stored but never applied.
    pub(crate) ignored_in_groups: &'static [&'static str],
    /// `None` if the autoscaler resizes through Magnum, like any other client.
    pub(crate) autoscaler: Option<Autoscaler>,
    /// Cluster API drivers ignore `floating_ip_enabled`, report the true `coe_version`, and cannot
    /// rotate a certificate authority. `None` for an unknown driver.
    pub(crate) is_cluster_api: Option<bool>,
    /// The explanation to give when a cluster has failed without a stored reason.
    pub(crate) unexplained_failure: Option<&'static str>,
}

#[derive(Debug)]
pub(crate) struct Upgrade {
    pub(crate) version_from: VersionSource,
    /// The template's settings and labels that an upgrade applies, besides the version.
    pub(crate) applies: &'static [&'static str],
    /// The settings that an upgrade passes on although the cluster cannot change them. That can
    /// fail the upgrade after the template is recorded, and every later update too.
    pub(crate) breaks_on: &'static [&'static str],
    pub(crate) extra_groups: ExtraGroups,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VersionSource {
    /// The label `kube_tag`.
    Label,
    /// The image's property `kube_version`.
    Image,
    ImageOrElseLabel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ExtraGroups {
    /// Extra groups are upgraded with the cluster, to the cluster's image.
    WithCluster,
    OneByOne,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Masters {
    Fixed,
    Resizable,
    /// Without `master_lb_enabled`, the API server's address is that of one master.
    ResizableBehindLoadBalancer,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ServerNames {
    /// `<the stack's name>-node-<index>`
    Stack,
    /// `<the cluster's id at the driver>-<group>-<random>`
    Deployment,
}

/// An autoscaler that sets the node count without going through Magnum, so that `node_count` has no
/// effect.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Autoscaler {
    /// A lower `min_node_count` fails the update, and every later update of the cluster.
    pub(crate) lowest_minimum: u32,
    /// Whether the labels `min_node_count` and `max_node_count` override the default workers'
    /// bounds.
    pub(crate) prefers_labels: bool,
}

/// The Heat driver in Magnum 18 and later.
const HEAT: Driver = Driver {
    name: "the Heat driver",
    upgrade: None,
    reads_template_labels: false,
    masters: Masters::Fixed,
    server_names: Some(ServerNames::Stack),
    ignored_in_groups: &["node_labels", "node_taints"],
    autoscaler: None,
    is_cluster_api: Some(false),
    unexplained_failure: None,
};

const HEAT_UP_TO_MAGNUM_17: Driver = Driver {
    upgrade: Some(Upgrade {
        version_from: VersionSource::Label,
        applies: &["ostree_commit", "ostree_remote"],
        breaks_on: &[],
        extra_groups: ExtraGroups::OneByOne,
    }),
    ..HEAT
};

const CAPI_HELM: Driver = Driver {
    name: "the capi-helm driver",
    upgrade: Some(Upgrade {
        version_from: VersionSource::Image,
        applies: &["image", "network_driver", "capi_helm_chart_version"],
        breaks_on: &["dns_nameserver", "external_network"],
        extra_groups: ExtraGroups::WithCluster,
    }),
    reads_template_labels: true,
    masters: Masters::Resizable,
    server_names: None,
    ignored_in_groups: &["image", "labels", "docker_volume_size", "node_labels", "node_taints"],
    autoscaler: Some(Autoscaler { lowest_minimum: 1, prefers_labels: true }),
    is_cluster_api: Some(true),
    unexplained_failure: Some(
        "an add-on has failed. The API server is up, so magnum_kubeconfig and \
         `helm list --all --all-namespaces` can show which",
    ),
};

const VEXXHOST: Driver = Driver {
    name: "the vexxhost driver",
    upgrade: Some(Upgrade {
        version_from: VersionSource::Label,
        applies: &["image", "http_proxy", "https_proxy", "no_proxy"],
        breaks_on: &["dns_nameserver", "external_network", "network_driver"],
        extra_groups: ExtraGroups::WithCluster,
    }),
    reads_template_labels: false,
    masters: Masters::ResizableBehindLoadBalancer,
    server_names: Some(ServerNames::Deployment),
    ignored_in_groups: &["docker_volume_size", "node_labels", "node_taints"],
    autoscaler: Some(Autoscaler { lowest_minimum: 0, prefers_labels: false }),
    is_cluster_api: Some(true),
    unexplained_failure: None,
};

/// An unknown driver is assumed to support only what all the known drivers do. An upgrade is still
/// attempted, because its result can be checked.
const UNKNOWN: Driver = Driver {
    name: "a driver that Slipway does not know",
    upgrade: Some(Upgrade {
        version_from: VersionSource::ImageOrElseLabel,
        applies: &["image"],
        breaks_on: &["dns_nameserver", "external_network", "network_driver"],
        extra_groups: ExtraGroups::Unknown,
    }),
    reads_template_labels: false,
    masters: Masters::Fixed,
    is_cluster_api: None,
    unexplained_failure: None,
    ..CAPI_HELM
};

impl Driver {
    pub(super) const fn unknown() -> &'static Self {
        &UNKNOWN
    }

    /// Returns `None` if the template leaves the choice of driver to the cloud, as most templates
    /// do before Magnum 23.
    pub(crate) fn of_template(template: &Template) -> Option<&'static Self> {
        let is_heats = |word: &str| word.contains("fedora") || word.contains("coreos");
        match template.text("driver") {
            Some("k8s_capi_helm_v1") => Some(&CAPI_HELM),
            Some(name) if name.starts_with("k8s_cluster_api_") => Some(&VEXXHOST),
            Some(name) if is_heats(name) && name.ends_with("_v1") => Some(&HEAT),
            Some(_) => Some(&UNKNOWN),
            None => template.text("cluster_distro").filter(|it| is_heats(it)).map(|_| &HEAT),
        }
    }

    /// Infers the driver from the stack id, since each driver has its own id format.
    pub(super) fn of_stack(id: &str) -> &'static Self {
        let is_base32 = |c: char| c.is_ascii_lowercase() || ('2'..='7').contains(&c);
        match id.rsplit_once('-') {
            _ if is_id(id) => &HEAT,
            Some(("kube", random)) if random.len() == 5 => &VEXXHOST,
            Some((_, random)) if random.len() == 12 && random.chars().all(is_base32) => &CAPI_HELM,
            _ => &UNKNOWN,
        }
    }

    /// Distinguishes Heat in Magnum 17 from Heat in 18. The API version is the same, but 18 added
    /// the field `driver` to templates.
    pub(super) fn in_cloud_with(&'static self, templates: &[Template]) -> &'static Self {
        let is_old = templates.iter().any(|template| template.fields.get("driver").is_none());
        if is_old && self.name == HEAT.name { &HEAT_UP_TO_MAGNUM_17 } else { self }
    }

    pub(crate) fn is_known(&self) -> bool {
        self.name != UNKNOWN.name
    }

    /// `None` if the driver refuses every upgrade.
    pub(crate) fn version_source(&self) -> Option<VersionSource> {
        self.upgrade.as_ref().map(|upgrade| upgrade.version_from)
    }

    pub(crate) fn upgrades_groups_with_cluster(&self) -> bool {
        self.upgrade.as_ref().is_some_and(|it| it.extra_groups == ExtraGroups::WithCluster)
    }

    pub(crate) fn ignores_in_groups(&self, option: &str) -> bool {
        self.ignored_in_groups.contains(&option)
    }

    /// Starts a sentence with "the Heat driver does not", or with "may not" for an unknown driver.
    pub(crate) fn does_not(&self) -> String {
        format!("{} {} not", self.name, if self.is_known() { "does" } else { "may" })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_template_names_its_driver_or_has_an_image_that_only_heat_takes() {
        for (driver, distro, expected) in [
            (Some("k8s_capi_helm_v1"), "flatcar", Some(CAPI_HELM.name)),
            (Some("k8s_cluster_api_rockylinux"), "rockylinux", Some(VEXXHOST.name)),
            (Some("k8s_fedora_coreos_v1"), "fedora-coreos", Some(HEAT.name)),
            (Some("k8s_talos"), "fedora-coreos", Some(UNKNOWN.name)),
            (None, "fedora-coreos", Some(HEAT.name)),
            (Some(""), "ubuntu", None),
        ] {
            let fields =
                json!({"uuid": "1", "name": "t", "driver": driver, "cluster_distro": distro});
            let found = Driver::of_template(&from_value(fields).unwrap());
            assert_eq!(found.map(|it| it.name), expected, "{driver:?}");
        }
    }

    #[test]
    fn the_format_of_a_stack_id_identifies_the_driver() {
        for (id, expected) in [
            ("49dc23f5-ffc9-40c3-9d34-abcdef234567", &HEAT),
            ("kube-e2f0a", &VEXXHOST),
            ("kube-7ntbnnuync5c", &CAPI_HELM),
            ("my-shop-7ntbnnuync5c", &CAPI_HELM),
            ("shop-e2f0a", &UNKNOWN),
            ("", &UNKNOWN),
        ] {
            assert_eq!(Driver::of_stack(id).name, expected.name, "{id}");
        }
    }
}
