use k8s_openapi::api::{certificates::v1::CertificateSigningRequest, core::v1::Node};
use slipway_kubernetes::client::Kind;

const CONFIG: &str = "config.openshift.io/v1";
const MACHINES: &str = "machineconfiguration.openshift.io/v1";

pub(crate) const CERTIFICATE_REQUEST: Kind =
    Kind::of::<CertificateSigningRequest>().called("certificate request");
pub(crate) const CLUSTER_OPERATOR: Kind =
    Kind::cluster_wide(CONFIG, "ClusterOperator", "clusteroperators").called("operator");
pub(crate) const CLUSTER_VERSION: Kind =
    Kind::cluster_wide(CONFIG, "ClusterVersion", "clusterversions").called("cluster version");
pub(crate) const IMAGE_REGISTRY: Kind =
    Kind::cluster_wide("imageregistry.operator.openshift.io/v1", "Config", "configs")
        .called("image registry settings");
pub(crate) const INGRESS_CONTROLLER: Kind =
    Kind::namespaced("operator.openshift.io/v1", "IngressController", "ingresscontrollers")
        .called("ingress controller")
        .inert();
pub(crate) const MACHINE_CONFIG: Kind =
    Kind::cluster_wide(MACHINES, "MachineConfig", "machineconfigs").called("machine config");
pub(crate) const MACHINE_CONFIG_POOL: Kind =
    Kind::cluster_wide(MACHINES, "MachineConfigPool", "machineconfigpools")
        .called("machine config pool");
pub(crate) const NODE: Kind = Kind::of::<Node>().called("node");
pub(crate) const PROXY: Kind =
    Kind::cluster_wide(CONFIG, "Proxy", "proxies").called("proxy").inert();
pub(crate) const SCHEDULER: Kind =
    Kind::cluster_wide(CONFIG, "Scheduler", "schedulers").called("scheduler").inert();
