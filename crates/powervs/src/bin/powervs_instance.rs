fn main() -> std::process::ExitCode {
    slipway_powervs::POWERVS_INSTANCE.main()
}
