slipway_module::wait_options! {
    /// Whether to wait until the resource is usable, even if nothing changed. If false, the task
    /// returns as soon as IBM's API shows the change.
    wait,
    wait_timeout = 3600
}
