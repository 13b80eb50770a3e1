fn main() -> std::process::ExitCode {
    slipway_gcp::GKE_CLUSTER.main()
}
