fn main() -> std::process::ExitCode {
    slipway_powervs::POWERVS_WORKSPACE_INFO.main()
}
