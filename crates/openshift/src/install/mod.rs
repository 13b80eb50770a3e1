//! Computes the values for the tasks of the role `ocp_install`.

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
    host,
    offer::Offer,
    syntax::{Errors, as_text},
};

const CLIENT: &str = "/usr/local/bin/oc";

#[derive(Deserialize, JsonSchema)]
pub(crate) struct InstallOptions {
    /// The cluster, described as for `ocp_bastion`, plus the nodes' `public_key`, any
    /// `kernel_options`, and the name of their `rhcos_image`. The default is the fact
    /// `ocp_powervs_cluster`.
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
    /// The services that `ocp_bastion` has set up on this host.
    offer: Offer,
    /// The nodes that may join, in the format of `openshift_nodes`.
    members: Vec<Member>,
    /// The node roles whose ignition files are served.
    served: Vec<&'static str>,
    /// The nodes that run an API server at some stage: the masters and the bootstrap machine.
    control_plane: Vec<Machine>,
    /// The domains and networks that bypass the proxy behind Direct Link.
    bypass_direct_link: Vec<String>,
    /// The nodes' kernel arguments.
    kernel_options: Vec<String>,
    /// The installer to fetch for a new cluster.
    installer: Download,
    /// The client to fetch, if this host has none.
    client: Option<Download>,
    /// The installer's input. Returned only with `new_cluster`.
    input: Option<Input>,
}

#[derive(Serialize, JsonSchema)]
struct Member {
    /// The node's host name.
    name: String,
    /// The node's IP address.
    ip: String,
}

impl Install {
    pub(crate) fn plan(
        options: &InstallOptions,
        description: &Value,
        new_cluster: Option<&NewCluster>,
    ) -> Result<Self, Failure> {
        let (cluster, sources) = (Cluster::new(description), &options.sources);
        let mut errors = Errors::default();
        cluster.check_for_install(&mut errors);
        sources.check(&mut errors);
        Failure::if_any(errors.0)?;

        let (progress, lacks_client) = (Progress::read(&cluster.id)?, !host::exists(CLIENT)?);
        let offer = Offer::read()?.unwrap_or(Offer { is_first: true, ..Offer::default() });
        let (version, mut obstacles) = if progress.is_prepared {
            (lacks_client.then(|| progress.version()).flatten(), Vec::new())
        } else {
            let version =
                sources.version(&as_text(&description["rhcos_image"]), offer.registry.is_some());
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
            let pull_secret = new_cluster.pull_secret().map_err(|error| obstacles.push(error));
            Failure::if_any(obstacles)?;
            install.input =
                Some(Input::new(&install, &options.input, pull_secret.unwrap_or_default())?);
        }
        Ok(install)
    }
}

/// The cluster's own domain and network, which bypass any proxy.
fn own_networks(cluster: &Cluster) -> [String; 2] {
    [format!(".{}", cluster.zone), cluster.cidr.clone()]
}

fn obstacles(cluster: &Cluster, offer: &Offer) -> impl Iterator<Item = String> {
    let needs = [
        (cluster.nodes.iter().any(Machine::is_bootstrap), "A new cluster needs a bootstrap node."),
        (
            offer.is_first,
            "Run ocp_install on the first of the cluster's bastions, where the NFS export and \
             the mirror registry are, if any. Put it first in ocp_bastions.",
        ),
    ];
    needs.into_iter().filter(|(is_met, _)| !is_met).map(|(_, need)| need.to_owned())
}

fn kernel_options(options: &InstallOptions, description: &Value) -> Vec<String> {
    let of_cluster = description["kernel_options"].as_array().into_iter().flatten().map(as_text);
    let mut distinct = Vec::new();
    for option in of_cluster.chain(options.rhcos_kernel_options.iter().cloned()) {
        if !distinct.contains(&option) {
            distinct.push(option);
        }
    }
    distinct
}
