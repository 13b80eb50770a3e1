fn main() -> std::process::ExitCode {
    slipway_gcp::GKE_MULTITENANT_PLAN.main()
}
