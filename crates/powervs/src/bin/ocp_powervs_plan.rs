fn main() -> std::process::ExitCode {
    slipway_powervs::OCP_POWERVS_PLAN.main()
}
