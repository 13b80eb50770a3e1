fn main() -> std::process::ExitCode {
    slipway_gcp::GKE_NODE_POOL.main()
}
