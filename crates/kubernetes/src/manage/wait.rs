slipway_module::wait_options! {
    /// Whether to wait until the result is usable or deleted, even if nothing was changed. A
    /// permanent failure ends the wait immediately.
    wait,
    wait_timeout = 300
}
