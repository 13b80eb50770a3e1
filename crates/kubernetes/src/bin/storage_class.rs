fn main() -> std::process::ExitCode {
    slipway_kubernetes::STORAGE_CLASS.main()
}
