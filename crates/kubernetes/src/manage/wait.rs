slipway_module::wait_options! {
    /// Whether to wait until the result is usable, or gone, even if nothing was changed. A cause
    /// that cannot heal ends the wait at once.
    wait,
    wait_timeout = 300
}
