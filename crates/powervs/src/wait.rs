slipway_module::wait_options! {
    /// Whether to wait until the resource is usable, even if nothing changed. Without it the task
    /// returns once IBM shows the change.
    wait,
    wait_timeout = 3600
}
