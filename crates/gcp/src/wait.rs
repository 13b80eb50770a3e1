slipway_module::wait_options! {
    /// Whether to wait until Google has finished, including work that was already in progress. Even
    /// with `false`, the task waits when its next request must follow another operation.
    wait,
    wait_timeout = 3600
}
