//! The services that `ocp_bastion` has set up on a host, which it records in a file for
//! `ocp_install`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::Failure;

use crate::host;

const FILE: &str = "/etc/slipway/bastion.json";

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Offer {
    /// Whether this is the first of the cluster's bastions.
    pub(crate) is_first: bool,
    /// The URL of the proxy that the cluster should use. Empty if there is none.
    pub(crate) proxy: String,
    /// The nodes' time servers.
    pub(crate) time_servers: Vec<String>,
    /// The NFS export.
    pub(crate) nfs: Option<Export>,
    /// The mirror registry's host and port.
    pub(crate) registry: Option<String>,
    /// The network behind IBM's Direct Link.
    pub(crate) direct_link: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Export {
    /// The NFS server's address.
    pub(crate) server: String,
    /// The exported directory.
    pub(crate) path: String,
}

impl Offer {
    pub(crate) fn read() -> Result<Option<Self>, Failure> {
        let text = Some(host::read(FILE)?).filter(|it| !it.is_empty());
        // Drop the parser's message, which could quote the proxy's password.
        text.map(|it| serde_json::from_str(&it)).transpose().map_err(|_| {
            Failure::new(format!(
                "{FILE} is damaged. Delete it, and run ocp_bastion with all of its variables."
            ))
        })
    }
}
