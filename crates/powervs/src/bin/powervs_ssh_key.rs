fn main() -> std::process::ExitCode {
    slipway_powervs::POWERVS_SSH_KEY.main()
}
