fn main() -> std::process::ExitCode {
    slipway_openstack::MAGNUM_NODE_GROUP.main()
}
