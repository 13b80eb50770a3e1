//! A cluster's settings under the options' names, and how they are read from GKE's.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_cloud::Lenient;
use slipway_module::{fields, fields::same_where_given};

use crate::values::{
    AddressRange, Domain, KeyName, NetworkName, ResourceName, Version, version::is_at_least,
};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub(super) struct ClusterSettings {
    /// A description, which is fixed at creation.
    pub(super) description: Option<String>,
    /// The VPC network, by name, path or URL. It is fixed at creation.
    #[schemars(with = "Option<NetworkName>", extend("x-aliases" = ["vpc"]))]
    pub(super) network: Option<String>,
    /// The nodes' subnet, by name, path or URL. It is fixed at creation.
    #[schemars(with = "Option<NetworkName>", extend("x-aliases" = ["subnet"]))]
    pub(super) subnetwork: Option<String>,
    /// The name of the subnet's secondary range for pods. It is fixed at creation.
    #[schemars(with = "Option<ResourceName>", extend("x-aliases" = ["pods"]))]
    pub(super) pods_range: Option<String>,
    /// The name of the subnet's secondary range for Services. It is fixed at creation.
    #[schemars(with = "Option<ResourceName>", extend("x-aliases" = ["services"]))]
    pub(super) services_range: Option<String>,
    /// The /28 of the control plane's private address. It needs `private_nodes`, and is fixed at
    /// creation.
    #[schemars(with = "Option<AddressRange>")]
    pub(super) master_range: Option<String>,
    /// The most pods on a node, for pools that do not say. It is fixed at creation.
    #[schemars(range(min = 8))]
    pub(super) max_pods_per_node: Option<u32>,
    /// Whether the cluster's network is Dataplane V2. It is fixed at creation.
    pub(super) dataplane_v2: Option<bool>,
    /// Whether the nodes of new pools have only private addresses.
    pub(super) private_nodes: Option<bool>,
    /// Whether the control plane has only its private address. It turns on the list of
    /// `master_authorized_ranges`, which can then hold only internal ranges.
    pub(super) private_endpoint: Option<bool>,
    /// The address ranges that may reach the control plane, each under a name. An empty dictionary
    /// lets no outside address in.
    #[schemars(with = "Option<BTreeMap<String, AddressRange>>")]
    pub(super) master_authorized_ranges: Option<BTreeMap<String, String>>,
    /// The channel that GKE upgrades the cluster along. `UNSPECIFIED` is none, which GKE refuses
    /// to new customers.
    #[schemars(extend(
        "enum" = ["RAPID", "REGULAR", "STABLE", "EXTENDED", "UNSPECIFIED"],
        "x-synonyms" = {"NONE": "UNSPECIFIED"},
    ))]
    pub(super) release_channel: Option<String>,
    /// The least version of the control plane, in quotes: `"1.34"`, `"1.34.1"` or
    /// `"1.34.1-gke.100"`. An older one is upgraded, and a newer one is left as it is.
    #[schemars(with = "Option<Version>", extend("x-aliases" = ["min_master_version"]))]
    pub(super) version: Option<String>,
    /// Whether pods can act as IAM principals, through the project's workload pool. Pools that
    /// exist already are not affected.
    pub(super) workload_identity: Option<bool>,
    /// The Cloud KMS key that Secrets are encrypted with, or `""` to stop encrypting them.
    #[schemars(with = "Option<KeyName>")]
    pub(super) database_encryption_key: Option<String>,
    /// The domain of the cluster's Services, in Cloud DNS with VPC scope. Once set, it cannot be
    /// changed. On a cluster that has nodes, DNS may fail until they have all been re-created.
    #[schemars(with = "Option<Domain>")]
    pub(super) dns_domain: Option<String>,
    /// Whether the project's Binary Authorization policy is enforced.
    pub(super) enable_binary_authorization: Option<bool>,
    /// Whether the Cloud Run add-on is on. GKE has retired it, so it can only be turned off.
    pub(super) cloudrun_config: Option<bool>,
    /// Whether vertical pod autoscaling is on.
    pub(super) vertical_pod_autoscaling: Option<bool>,
    /// Node auto-provisioning: GKE adds and removes pools of its own, within these totals.
    pub(super) cluster_autoscaling: Option<Provisioning>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct Provisioning {
    /// Whether it is on.
    #[serde(default = "super::yes")]
    pub(super) enabled: bool,
    /// The fewest cores in the cluster.
    pub(super) cpu_min: Option<u32>,
    /// The most cores in the cluster. It is needed to turn auto-provisioning on.
    pub(super) cpu_max: Option<u32>,
    /// The least memory in the cluster, in GB.
    pub(super) memory_min: Option<u32>,
    /// The most memory in the cluster, in GB. It is needed to turn auto-provisioning on.
    pub(super) memory_max: Option<u32>,
}

fields!(ClusterSettings {
    description: Immutable,
    network: Immutable,
    subnetwork: Immutable,
    pods_range: Immutable,
    services_range: Immutable,
    master_range: Immutable,
    max_pods_per_node: Immutable,
    dataplane_v2: Immutable,
    private_nodes: InPlace,
    private_endpoint: InPlace,
    master_authorized_ranges: InPlace,
    release_channel: InPlace,
    version: InPlace by is_at_least,
    workload_identity: InPlace,
    database_encryption_key: InPlace,
    dns_domain: SetOnce,
    enable_binary_authorization: InPlace,
    cloudrun_config: InPlace,
    vertical_pod_autoscaling: InPlace,
    cluster_autoscaling: InPlace by same_where_given,
});

impl ClusterSettings {
    pub(super) fn read(cluster: &Value) -> Self {
        let (network, ranges) = (&cluster["networkConfig"], &cluster["ipAllocationPolicy"]);
        let (private, dns) = (&cluster["privateClusterConfig"], &network["dnsConfig"]);
        let endpoints = &cluster["controlPlaneEndpointsConfig"]["ipEndpointsConfig"];
        let (encryption, images) =
            (&cluster["databaseEncryption"], &cluster["binaryAuthorization"]);
        let is_encrypted = !matches!(encryption["state"].text(), "" | "UNKNOWN" | "DECRYPTED");
        let cloud_run = &cluster["addonsConfig"]["cloudRunConfig"];
        let has_private_nodes = network["defaultEnablePrivateNodes"].as_bool();
        Self {
            description: cluster["description"].if_set(),
            network: network["network"].if_set(),
            subnetwork: network["subnetwork"].if_set(),
            pods_range: ranges["clusterSecondaryRangeName"].if_set(),
            services_range: ranges["servicesSecondaryRangeName"].if_set(),
            master_range: private["masterIpv4CidrBlock"].if_set(),
            max_pods_per_node: Some(cluster["defaultMaxPodsConstraint"]["maxPodsPerNode"].count()),
            dataplane_v2: Some(network["datapathProvider"] == "ADVANCED_DATAPATH"),
            private_nodes: Some(has_private_nodes.unwrap_or(private["enablePrivateNodes"] == true)),
            private_endpoint: Some(endpoints["enablePublicEndpoint"] != true),
            master_authorized_ranges: authorized_ranges(&endpoints["authorizedNetworksConfig"]),
            release_channel: cluster["releaseChannel"]["channel"]
                .if_set()
                .or(Some("UNSPECIFIED".into())),
            version: cluster["currentMasterVersion"].if_set(),
            workload_identity: Some(
                cluster["workloadIdentityConfig"]["workloadPool"].if_set().is_some(),
            ),
            database_encryption_key: Some(
                encryption["keyName"].if_set().filter(|_| is_encrypted).unwrap_or_default(),
            ),
            dns_domain: dns["clusterDnsDomain"]
                .if_set()
                .filter(|_| dns["clusterDnsScope"] == "VPC_SCOPE"),
            enable_binary_authorization: Some(match images["evaluationMode"].text() {
                "" | "EVALUATION_MODE_UNSPECIFIED" => images["enabled"] == true,
                mode => mode != "DISABLED",
            }),
            cloudrun_config: Some(cloud_run.is_object() && cloud_run["disabled"] != true),
            vertical_pod_autoscaling: Some(cluster["verticalPodAutoscaling"]["enabled"] == true),
            cluster_autoscaling: Some(Provisioning::read(&cluster["autoscaling"])),
        }
    }
}

impl Provisioning {
    pub(super) const OFF: Self =
        Self { enabled: false, cpu_min: None, cpu_max: None, memory_min: None, memory_max: None };

    fn read(autoscaling: &Value) -> Self {
        if autoscaling["enableNodeAutoprovisioning"] != true {
            return Self::OFF;
        }
        let limit = |resource: &str, end: &str| {
            let mut limits = autoscaling["resourceLimits"].items().iter();
            limits.find(|it| it["resourceType"] == resource).map(|it| it[end].count())
        };
        Self {
            enabled: true,
            cpu_min: limit("cpu", "minimum"),
            cpu_max: limit("cpu", "maximum"),
            memory_min: limit("memory", "minimum"),
            memory_max: limit("memory", "maximum"),
        }
    }

    /// With the current limits for those that are not given. Without auto-provisioning there are none.
    pub(super) fn over(&self, current: Option<&Self>) -> Self {
        let current = current.unwrap_or(&Self::OFF);
        if !self.enabled {
            return Self::OFF;
        }
        Self {
            enabled: true,
            cpu_min: self.cpu_min.or(current.cpu_min),
            cpu_max: self.cpu_max.or(current.cpu_max),
            memory_min: self.memory_min.or(current.memory_min),
            memory_max: self.memory_max.or(current.memory_max),
        }
    }

    pub(super) fn limits(&self) -> [(&'static str, Option<u32>, Option<u32>); 2] {
        [("cpu", self.cpu_min, self.cpu_max), ("memory", self.memory_min, self.memory_max)]
    }
}

/// A range without a name of its own goes under its addresses.
fn authorized_ranges(list: &Value) -> Option<BTreeMap<String, String>> {
    let mut ranges = BTreeMap::new();
    for block in list["cidrBlocks"].items() {
        let range = block["cidrBlock"].text().to_owned();
        let name = block["displayName"].if_set().filter(|name| !ranges.contains_key(name));
        ranges.insert(name.unwrap_or_else(|| range.clone()), range);
    }
    (list["enabled"] == true).then_some(ranges)
}
