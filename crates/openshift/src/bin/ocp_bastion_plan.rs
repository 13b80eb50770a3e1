fn main() -> std::process::ExitCode {
    slipway_openshift::OCP_BASTION_PLAN.main()
}
