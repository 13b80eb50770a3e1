fn main() -> std::process::ExitCode {
    slipway_kubernetes::OPENSHIFT_NODES.main()
}
