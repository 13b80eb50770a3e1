//! Node groups.

mod bounds;
mod plan;
mod settings;
mod summary;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{Failure, State, Verdict};

use self::settings::GroupSettings;
pub(crate) use self::{bounds::Bounds, summary::GroupSummary};
use crate::{
    cluster::one,
    labels::Labels,
    magnum::{Cluster, Feature, Group, Reader, Version},
};

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct GroupOptions {
    /// The cluster, by name or id.
    cluster: String,
    /// The group's name, or the id of one that exists. `default-worker` is the cluster's own.
    name: String,
    /// Whether the group should exist. A cluster's default groups cannot be deleted.
    #[serde(default)]
    state: State,
    #[serde(flatten)]
    settings: GroupSettings,
    /// Settings for Magnum's driver, in place of all the cluster's. They are fixed at creation.
    labels: Option<Labels>,
    /// Add `labels` to the cluster's, rather than replacing them.
    #[serde(default)]
    merge_labels: bool,
    /// The servers to remove first when `node_count` is lowered.
    nodes_to_remove: Option<Vec<String>>,
    /// How many nodes an upgrade replaces at a time.
    #[serde(default = "one")]
    #[schemars(range(min = 1))]
    max_batch_size: u32,
}

pub(crate) struct Found {
    cluster: Option<Cluster>,
    group: Option<Group>,
    /// The image of the cluster's template, if the task gives the group another than it has.
    template_image: Option<String>,
    version: Version,
    has_built: bool,
    has_deleted: bool,
}

impl GroupOptions {
    pub(crate) fn read(&self, reader: &Reader) -> Result<Found, Failure> {
        reader.version.allows(Feature::GROUPS).map_err(Failure::new)?;
        let cluster = reader.cluster(self.cluster.trim())?;
        let group = cluster
            .as_ref()
            .map(|cluster| reader.group(cluster, self.name.trim()))
            .transpose()?
            .flatten();
        let other_image = group
            .as_ref()
            .zip(self.settings.image.as_ref())
            .is_some_and(|(it, image)| it.fields["image_id"] != *image);
        let templates = if other_image { reader.templates()? } else { Vec::new() };
        let template = templates
            .iter()
            .find(|it| cluster.as_ref().is_some_and(|cluster| cluster.template_id == it.uuid));
        Ok(Found {
            template_image: template
                .and_then(|template| Some(template.fields["image_id"].as_str()?.to_owned())),
            cluster,
            group,
            version: reader.version,
            has_built: reader.has_built,
            has_deleted: reader.has_deleted,
        })
    }

    /// It waits for the cluster too, which takes no other work meanwhile.
    pub(crate) fn assess(&self, found: &Found) -> Verdict {
        let is_long_gone =
            self.state == State::Absent && found.group.is_none() && !found.has_deleted;
        found.cluster.as_ref().filter(|_| !is_long_gone).map_or(Verdict::Done, Cluster::idleness)
    }

    fn subject(&self) -> String {
        format!("node group {}/{}", self.cluster.trim(), self.name.trim())
    }
}
