fn main() -> std::process::ExitCode {
    slipway_kubernetes::PVC.main()
}
