fn main() -> std::process::ExitCode {
    slipway_kubernetes::OPENSHIFT_VERSION.main()
}
