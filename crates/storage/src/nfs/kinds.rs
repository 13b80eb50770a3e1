use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{Endpoints, Service, ServiceAccount},
    networking::v1::NetworkPolicy,
    rbac::v1::{ClusterRole, ClusterRoleBinding, Role, RoleBinding},
};
use slipway_kubernetes::client::Kind;

const CALICO: &str = "crd.projectcalico.org/v1";

pub(super) const CALICO_POLICY: Kind = Kind::namespaced(CALICO, "NetworkPolicy", "networkpolicies")
    .called("Calico network policy")
    .inert();
pub(super) const CALICO_POOL: Kind =
    Kind::cluster_wide(CALICO, "IPPool", "ippools").called("Calico IP pool").inert();
pub(super) const CILIUM_POLICY: Kind =
    Kind::namespaced("cilium.io/v2", "CiliumNetworkPolicy", "ciliumnetworkpolicies")
        .called("Cilium network policy")
        .inert();
pub(super) const DEPLOYMENT: Kind = Kind::of::<Deployment>().called("deployment");
pub(super) const CLUSTER_ROLE: Kind = Kind::of::<ClusterRole>().called("cluster role").inert();
pub(super) const CLUSTER_ROLE_BINDING: Kind =
    Kind::of::<ClusterRoleBinding>().called("cluster role binding").inert();
pub(super) const ENDPOINTS: Kind = Kind::of::<Endpoints>().called("endpoints").inert();
pub(super) const NETWORK_POLICY: Kind =
    Kind::of::<NetworkPolicy>().called("network policy").inert();
pub(super) const ROLE: Kind = Kind::of::<Role>().called("role").inert();
pub(super) const ROLE_BINDING: Kind = Kind::of::<RoleBinding>().called("role binding").inert();
pub(super) const SERVICE: Kind = Kind::of::<Service>().called("service").inert();
pub(super) const SERVICE_ACCOUNT: Kind =
    Kind::of::<ServiceAccount>().called("service account").inert();
