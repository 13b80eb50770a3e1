fn main() -> std::process::ExitCode {
    slipway_gcp::GCP_PROJECT.main()
}
