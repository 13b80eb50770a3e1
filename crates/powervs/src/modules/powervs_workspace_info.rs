use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_cloud::Lenient;
use slipway_module::{Failure, Module, Query};

use crate::{
    activity::Activity,
    cloud::{Collection, PowerVs, Reader},
    instance::InstanceOptions,
    manage::ResourceOptions,
};

/// List what is in a workspace of IBM Power Virtual Server
///
/// Returns the name and id of each key, image, network, volume and instance. For a resource's
/// details, give its own module just its name.
///
/// It was checked against IBM's SDK and a stand-in, not against IBM Cloud.
#[derive(Deserialize, JsonSchema)]
pub(super) struct PowerVsWorkspaceInfo {
    /// Only the resources whose names start with this.
    prefix: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The workspace's id.
    workspace: String,
    /// Its SSH keys, and those that other workspaces share with the account.
    ssh_keys: Vec<Listed>,
    /// Its own images, without the stock ones.
    images: Vec<Listed>,
    /// Its networks.
    networks: Vec<Listed>,
    /// Its volumes, boot volumes too.
    volumes: Vec<Listed>,
    /// Its instances.
    instances: Vec<Listed>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
struct Listed {
    /// Its name.
    name: String,
    /// Its id.
    id: String,
    /// IBM's status or state. Null for a key or a network.
    status: Option<String>,
    /// An instance's addresses. Empty for the other kinds.
    ip_addresses: Vec<String>,
}

impl Module for PowerVsWorkspaceInfo {
    const NAME: &'static str = "powervs_workspace_info";
    const EXAMPLES: &'static str = include_str!("powervs_workspace_info.yml");
}

impl Query for PowerVsWorkspaceInfo {
    type Api = PowerVs;
    type Output = Output;

    fn observe(&self, reader: &Reader) -> Result<Output, Failure> {
        let list = |collection: Collection| -> Result<Vec<Listed>, Failure> {
            let mut listed: Vec<Listed> = (reader.list(&collection)?.iter())
                .map(|it| Listed {
                    name: collection.name(it).to_owned(),
                    id: collection.id(it).to_owned(),
                    status: match InstanceOptions::activity(it) {
                        Activity::Leaving => Some("DELETING".to_owned()),
                        _ => it["status"].if_set().or(it["state"].if_set()),
                    },
                    ip_addresses: it["networks"]
                        .items()
                        .iter()
                        .filter_map(|link| link["ipAddress"].if_set())
                        .collect(),
                })
                .filter(|it| it.name.starts_with(self.prefix.as_deref().unwrap_or_default()))
                .collect();
            listed.sort();
            Ok(listed)
        };
        Ok(Output {
            workspace: reader.workspace.clone(),
            ssh_keys: list(Collection::Keys)?,
            images: list(Collection::Images)?,
            networks: list(Collection::Networks)?,
            volumes: list(Collection::Volumes)?,
            instances: list(Collection::Instances)?,
        })
    }
}
