slipway_module::wait_options! {
    /// Whether to wait until Magnum has finished, even with work that was already under way. A step
    /// that Magnum cannot take yet is waited for regardless.
    wait,
    #[schemars(extend("x-aliases" = ["timeout"]))]
    wait_timeout = 3600
}
