fn main() -> std::process::ExitCode {
    slipway_powervs::POWERVS_NETWORK_INTERFACE.main()
}
