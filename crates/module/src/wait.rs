/// Declares `Wait`, the two options that become a [`WaitPolicy`](crate::WaitPolicy). Each family of
/// modules supplies its own descriptions and default timeout.
#[macro_export]
macro_rules! wait_options {
    ($(#[$wait:meta])* wait, $(#[$timeout:meta])* wait_timeout = $seconds:literal) => {
        #[derive(Clone, Copy, Debug, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default)]
        #[allow(unreachable_pub, reason = "only the Kubernetes crate exports it")]
        pub struct Wait {
            $(#[$wait])*
            pub wait: bool,
            /// The maximum time to wait, in seconds.
            $(#[$timeout])*
            wait_timeout: u32,
        }

        impl Default for Wait {
            fn default() -> Self {
                Self { wait: true, wait_timeout: $seconds }
            }
        }

        impl From<Wait> for $crate::WaitPolicy {
            fn from(options: Wait) -> Self {
                let timeout = std::time::Duration::from_secs(options.wait_timeout.into());
                Self { until_usable: options.wait, timeout }
            }
        }
    };
}
