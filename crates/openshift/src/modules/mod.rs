//! Each module's options and results. Their doc comments are the modules' documentation.

slipway_module::modules! {
    query ocp_bastion_plan::OcpBastionPlan;
    query ocp_install_cluster_plan::OcpInstallClusterPlan;
    query ocp_install_plan::OcpInstallPlan;
    query ocp_powervs_drain_plan::OcpPowerVsDrainPlan;
    resource openshift_nodes::OpenShiftNodes;
    resource openshift_version::OpenShiftVersion;
}
