//! Everything that the collection offers. `make generate` works from these lists.

use slipway_gcp as gcp;
use slipway_kubernetes as kubernetes;
use slipway_module::{Program, Role};
use slipway_openshift as openshift;
use slipway_openstack as openstack;
use slipway_powervs as powervs;

pub const MODULES: &[Program] = &[
    kubernetes::NFS_PROVISIONER,
    kubernetes::OPENSHIFT_NODES,
    kubernetes::OPENSHIFT_VERSION,
    kubernetes::PERSISTENT_VOLUME,
    kubernetes::PVC,
    kubernetes::PVC_INFO,
    kubernetes::STATIC_VOLUMES,
    kubernetes::STORAGE_CLASS,
    openshift::OCP_BASTION_PLAN,
    openshift::OCP_INSTALL_PLAN,
    openstack::MAGNUM_CLUSTER,
    openstack::MAGNUM_CLUSTER_INFO,
    openstack::MAGNUM_CLUSTER_TEMPLATE,
    openstack::MAGNUM_KUBECONFIG,
    openstack::MAGNUM_NODE_GROUP,
    gcp::GCP_PROJECT,
    gcp::GKE_CLUSTER,
    gcp::GKE_MULTITENANT_PLAN,
    gcp::GKE_NODE_POOL,
    powervs::OCP_POWERVS_PLAN,
    powervs::POWERVS_INSTANCE,
    powervs::POWERVS_NETWORK,
    powervs::POWERVS_NETWORK_INTERFACE,
    powervs::POWERVS_SSH_KEY,
    powervs::POWERVS_VOLUME,
    powervs::POWERVS_WORKSPACE_INFO,
];

pub const ROLES: &[Role] = &[
    kubernetes::NFS_PROVISIONER_ROLE,
    kubernetes::STATIC_VOLUMES_ROLE,
    openshift::OCP_BASTION,
    openshift::OCP_INSTALL,
    openstack::MAGNUM_CLUSTER_ROLE,
    gcp::GKE_MULTITENANT,
    powervs::OCP_POWERVS,
];
