fn main() -> std::process::ExitCode {
    slipway_openshift::OCP_INSTALL_PLAN.main()
}
