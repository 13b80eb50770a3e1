fn main() -> std::process::ExitCode {
    slipway_kubernetes::NFS_PROVISIONER.main()
}
