//! Clusters.

mod operations;
mod plan;
mod settings;
mod summary;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{Failure, State, Verdict};

use self::settings::ClusterSettings;
pub(crate) use self::{
    operations::{resize, upgrade},
    summary::ClusterSummary,
};
use crate::{
    labels::Labels,
    magnum::{Cluster, Group, Reader, Template, Version},
    template,
};

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct ClusterOptions {
    /// The cluster's name, or the id of one that exists.
    name: String,
    /// Whether the cluster should exist. Deleting it deletes its nodes and all that is on them.
    #[serde(default)]
    state: State,
    /// The template, by name or id. Needed to create the cluster. Another one upgrades it in place.
    #[schemars(extend("x-aliases" = ["cluster_template_id"]))]
    cluster_template: Option<String>,
    /// How many nodes the default worker group has. Another number resizes it. A new cluster gets 1
    /// if this is omitted; omit it where an autoscaler decides.
    node_count: Option<u32>,
    /// The servers to remove first when `node_count` is lowered.
    nodes_to_remove: Option<Vec<String>>,
    /// How many nodes an upgrade replaces at a time.
    #[serde(default = "one")]
    #[schemars(range(min = 1))]
    max_batch_size: u32,
    #[serde(flatten)]
    settings: ClusterSettings,
    /// Settings for Magnum's driver, in place of all the template's. They are fixed at creation.
    labels: Option<Labels>,
    /// Add `labels` to the template's, rather than replacing them.
    #[serde(default)]
    merge_labels: bool,
    /// The minutes after which Magnum gives up creating the cluster. Its own default is 60.
    create_timeout: Option<u32>,
    /// Delete a cluster whose creation failed, and create it again, once. No other cluster is ever
    /// rebuilt.
    #[serde(default)]
    recreate_failed: bool,
}

pub(crate) fn one() -> u32 {
    1
}

pub(crate) struct Found {
    cluster: Option<Cluster>,
    /// The default worker group with its bounds, if it is to be resized.
    workers: Option<Group>,
    /// The one that the task names.
    template: Option<Template>,
    /// The name of the one that the cluster has.
    current_template: Option<String>,
    version: Version,
    has_built: bool,
    has_deleted: bool,
}

impl ClusterOptions {
    pub(crate) fn read(&self, reader: &Reader) -> Result<Found, Failure> {
        let cluster = reader.cluster(self.name.trim())?;
        let wanted = self.template_name().filter(|_| self.state == State::Present);
        let current = cluster.as_ref().map(|cluster| cluster.template_id.as_str());
        let templates = wanted.map_or(Ok(Vec::new()), |name| reader.templates_for(name))?;
        let template = wanted
            .map(|name| template::find(reader, &templates, name, true))
            .transpose()?
            .flatten();
        let current_template = templates.iter().find(|template| Some(&*template.uuid) == current);

        let workers =
            cluster.as_ref().and_then(|cluster| Some((cluster, cluster.default_workers()?)));
        let to_resize = workers
            .filter(|(_, group)| self.node_count.is_some_and(|count| count != group.node_count()));
        Ok(Found {
            workers: to_resize
                .map(|(cluster, group)| reader.group(cluster, &group.name))
                .transpose()?
                .flatten(),
            template: template.cloned(),
            current_template: current_template.map(|template| template.name.clone()),
            cluster,
            version: reader.version,
            has_built: reader.has_built,
            has_deleted: reader.has_deleted,
        })
    }

    fn template_name(&self) -> Option<&str> {
        self.cluster_template.as_deref().map(str::trim)
    }
}

impl Found {
    /// A failed cluster never gets this far: the plan refuses it, with or without a wait.
    pub(crate) fn assess(&self) -> Verdict {
        self.cluster.as_ref().map_or(Verdict::Done, Cluster::idleness)
    }
}
