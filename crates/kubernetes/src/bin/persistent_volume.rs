fn main() -> std::process::ExitCode {
    slipway_kubernetes::PERSISTENT_VOLUME.main()
}
