slipway_module::wait_options! {
    /// Whether to wait until Google has finished, even with work that was already under way. A step
    /// that has to follow another operation is waited for regardless.
    wait,
    wait_timeout = 3600
}
