//! The role `ocp_install`: what its tasks work from.

mod downloads;
mod input;
mod progress;
mod version;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_module::Failure;

pub(crate) use self::input::NewCluster;
use self::{
    downloads::{Download, Sources},
    input::{Input, InputOptions},
    progress::Progress,
};
use crate::{
    cluster::{Cluster, Dictionary, Machine},
    forms::{Faults, as_typed},
    host,
    offer::Offer,
};

const CLIENT: &str = "/usr/local/bin/oc";

#[derive(Deserialize, JsonSchema)]
pub(crate) struct InstallOptions {
    /// The cluster, as for `ocp_bastion`, with the `public_key`, any `kernel_options` for its nodes,
    /// and the name of their `rhcos_image`. By default it is what `ocp_powervs` published.
    pub(crate) cluster: Option<Dictionary>,
    #[serde(flatten)]
    sources: Sources,
    /// Kernel arguments for every node of a new cluster.
    #[serde(default)]
    rhcos_kernel_options: Vec<String>,
    #[serde(flatten)]
    input: InputOptions,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Install {
    #[serde(flatten)]
    cluster: Cluster,
    #[serde(flatten)]
    progress: Progress,
    /// What `ocp_bastion` has set up on this host.
    offer: Offer,
    /// The nodes that may join, as `openshift_nodes` takes them.
    members: Vec<Member>,
    /// The roles whose ignition files are served.
    served: Vec<&'static str>,
    /// The nodes that run an API server, at some time.
    control_plane: Vec<Machine>,
    /// What the cluster reaches without the proxy behind Direct Link.
    bypass_direct_link: Vec<String>,
    /// The nodes' kernel arguments.
    kernel_options: Vec<String>,
    /// The installer to fetch for a new cluster.
    installer: Download,
    /// The client to fetch, if this host has none.
    client: Option<Download>,
    /// With `new_cluster`, what the installer is given.
    input: Option<Input>,
}

#[derive(Serialize, JsonSchema)]
struct Member {
    /// Its host name.
    name: String,
    /// Its address.
    ip: String,
}

impl Install {
    pub(crate) fn plan(
        options: &InstallOptions,
        description: &Value,
        new_cluster: Option<&NewCluster>,
    ) -> Result<Self, Failure> {
        let (cluster, sources) = (Cluster::new(description), &options.sources);
        let mut faults = Faults::default();
        cluster.check_for_install(&mut faults);
        sources.check(&mut faults);
        Failure::if_any(faults.0)?;

        let (progress, lacks_client) = (Progress::read(&cluster.id)?, !host::has(CLIENT)?);
        let offer = Offer::read()?.unwrap_or(Offer { is_first: true, ..Offer::default() });
        let (version, mut obstacles) = if progress.is_prepared {
            (lacks_client.then(|| progress.version()).flatten(), Vec::new())
        } else {
            let version =
                sources.version(&as_typed(&description["rhcos_image"]), offer.registry.is_some());
            let obstacles = obstacles(&cluster, &offer).chain(version.clone().err()).collect();
            (version.unwrap_or_default(), obstacles)
        };
        let member = |it: &Machine| Member { name: it.name.clone(), ip: it.ip.clone() };
        let mut install = Self {
            members: cluster.members().map(member).collect(),
            served: progress.served(),
            control_plane: cluster.nodes.iter().filter(|it| it.role != "worker").cloned().collect(),
            bypass_direct_link: own_networks(&cluster)
                .into_iter()
                .chain(offer.direct_link.clone())
                .collect(),
            kernel_options: kernel_options(options, description),
            installer: sources.installer(version.as_ref()),
            client: lacks_client.then(|| sources.client(version.as_ref())),
            cluster,
            progress,
            offer,
            input: None,
        };
        if let Some(new_cluster) = new_cluster {
            let pull_secret = new_cluster.pull_secret().map_err(|fault| obstacles.push(fault));
            Failure::if_any(obstacles)?;
            install.input =
                Some(Input::new(&install, &options.input, pull_secret.unwrap_or_default())?);
        }
        Ok(install)
    }
}

/// What the cluster reaches without any proxy.
fn own_networks(cluster: &Cluster) -> [String; 2] {
    [format!(".{}", cluster.zone), cluster.cidr.clone()]
}

fn obstacles(cluster: &Cluster, offer: &Offer) -> impl Iterator<Item = String> {
    let needs = [
        (cluster.nodes.iter().any(Machine::is_bootstrap), "A new cluster needs a bootstrap node."),
        (
            offer.is_first,
            "Run ocp_install on the first of the cluster's bastions, which has any export and \
             mirror. Put it first in ocp_bastions.",
        ),
    ];
    needs.into_iter().filter(|(is_met, _)| !is_met).map(|(_, need)| need.to_owned())
}

fn kernel_options(options: &InstallOptions, description: &Value) -> Vec<String> {
    let of_cluster = description["kernel_options"].as_array().into_iter().flatten().map(as_typed);
    let mut distinct = Vec::new();
    for option in of_cluster.chain(options.rhcos_kernel_options.iter().cloned()) {
        if !distinct.contains(&option) {
            distinct.push(option);
        }
    }
    distinct
}
