//! What `ocp_bastion` has set up on a host, as it notes that for `ocp_install`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::Failure;

use crate::host;

const FILE: &str = "/etc/slipway/bastion.json";

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Offer {
    /// Whether this is the first of the cluster's bastions.
    pub(crate) is_first: bool,
    /// The URL of the proxy for the cluster, or nothing.
    pub(crate) proxy: String,
    /// The nodes' time servers.
    pub(crate) time_servers: Vec<String>,
    /// The export.
    pub(crate) nfs: Option<Export>,
    /// The mirror registry's host and port.
    pub(crate) registry: Option<String>,
    /// The network behind IBM's Direct Link.
    pub(crate) direct_link: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Export {
    /// Its address.
    pub(crate) server: String,
    /// Its folder.
    pub(crate) path: String,
}

impl Offer {
    pub(crate) fn read() -> Result<Option<Self>, Failure> {
        let text = Some(host::read(FILE)?).filter(|it| !it.is_empty());
        // The parser's message could quote the proxy's password.
        text.map(|it| serde_json::from_str(&it)).transpose().map_err(|_| {
            Failure::new(format!(
                "{FILE} is damaged. Delete it, and run ocp_bastion with all of its variables."
            ))
        })
    }
}
