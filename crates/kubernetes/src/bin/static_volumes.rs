fn main() -> std::process::ExitCode {
    slipway_kubernetes::STATIC_VOLUMES.main()
}
