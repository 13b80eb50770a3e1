fn main() -> std::process::ExitCode {
    slipway_module::dispatch(slipway::modules())
}
