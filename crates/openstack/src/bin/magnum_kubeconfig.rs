fn main() -> std::process::ExitCode {
    slipway_openstack::MAGNUM_KUBECONFIG.main()
}
