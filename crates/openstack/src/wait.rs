slipway_module::wait_options! {
    /// Whether to wait until Magnum has finished, including work that was already in progress. Even
    /// with `false`, the task waits when Magnum cannot accept its next request yet.
    wait,
    #[schemars(extend("x-aliases" = ["timeout"]))]
    wait_timeout = 3600
}
