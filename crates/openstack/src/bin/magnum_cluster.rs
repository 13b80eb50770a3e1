fn main() -> std::process::ExitCode {
    slipway_openstack::MAGNUM_CLUSTER.main()
}
