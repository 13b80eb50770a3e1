//! Clusters.

mod create;
mod fixed;
mod plan;
mod privacy;
mod settings;
mod summary;
mod template_changes;
mod upgrade;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{Failure, State, Verdict};

use self::settings::ClusterSettings;
pub(crate) use self::summary::ClusterSummary;
use crate::{
    labels::Labels,
    magnum::{Cluster, Group, Reader, Sent, Template, Version, VersionSource},
    scaling::Unwanted,
    template,
    upgrade::usual_batch_size,
};

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct ClusterOptions {
    /// The cluster's name, or the id of one that exists.
    name: String,
    /// Whether the cluster should exist. Deleting it deletes its nodes and all that is on them.
    #[serde(default)]
    state: State,
    /// The template, by name or id. Needed to create the cluster. Another one upgrades it in place.
    /// That is refused if it would downgrade Kubernetes or skip a minor version, or if the template
    /// changes something that the cloud's driver would not apply.
    #[schemars(extend("x-aliases" = ["cluster_template_id"]))]
    cluster_template: Option<String>,
    /// The settings and labels, by name, that a new template may change although the cluster will
    /// keep its own: `flavor`, `calico_tag`.
    ignore_template_changes: Option<Vec<String>>,
    /// Permit an upgrade that gives the template's image to node groups that have their own, as
    /// the vexxhost driver does.
    #[serde(default)]
    replace_group_images: bool,
    /// How many nodes the default worker group has. Another number resizes it. A new cluster gets 1
    /// if this is omitted; omit it where an autoscaler decides. After a failed update, the same
    /// number retries it once.
    node_count: Option<u32>,
    /// The servers to remove first when `node_count` is lowered, by name, id or address. The task is
    /// refused if one is not in the group, or if the driver would not honour the list.
    nodes_to_remove: Option<Vec<String>>,
    /// How many nodes an upgrade replaces at a time.
    #[serde(default = "usual_batch_size")]
    #[schemars(range(min = 1))]
    max_batch_size: u32,
    #[serde(flatten)]
    settings: ClusterSettings,
    /// Settings for Magnum's driver, in place of all the template's. They are fixed at creation.
    labels: Option<Labels>,
    /// Add `labels` to the template's, rather than replacing them.
    #[serde(default)]
    merge_labels: bool,
    /// The minutes after which the Heat driver gives up creating the cluster. Magnum's default is
    /// 60. The other drivers never give up.
    create_timeout: Option<u32>,
    /// Delete a cluster whose creation failed, and create it again, once. No other cluster is ever
    /// rebuilt.
    #[serde(default)]
    recreate_failed: bool,
}

pub(crate) struct Found {
    cluster: Option<Cluster>,
    /// The cluster that this run has created, if another run's came first.
    duplicate: Option<Cluster>,
    /// The default groups in full, if they may have to be resized.
    workers: Option<Group>,
    masters: Option<Group>,
    unwanted: Unwanted,
    /// What the task calls its template, and that template.
    template_name: Option<String>,
    template: Option<Template>,
    /// The version of Kubernetes in that template's image, if the cluster may not have it yet.
    image_version: Option<Result<String, String>>,
    version: Version,
    is_restricted: bool,
    sent: Sent,
}

impl ClusterOptions {
    /// `given` is a template to take as it is, in place of looking one up.
    pub(crate) fn read(&self, reader: &Reader, given: Option<Template>) -> Result<Found, Failure> {
        let name = self.cluster_template.as_deref().map(str::trim);
        let mut found = Found {
            cluster: reader.cluster(self.name.trim())?,
            duplicate: None,
            workers: None,
            masters: None,
            unwanted: Unwanted::default(),
            template_name: given.as_ref().map(|it| it.uuid.as_str()).or(name).map(str::to_owned),
            template: given,
            image_version: None,
            version: reader.version,
            is_restricted: reader.is_restricted,
            sent: reader.sent(),
        };
        if self.state == State::Absent {
            return Ok(found);
        }
        let mut templates = reader.templates()?;
        if let Some(cluster) = &mut found.cluster {
            reader.identify(cluster, &mut templates)?;
            found.duplicate = reader.own_namesake_of(cluster)?;
        }
        if let Some(name) = name {
            found.template = template::find(reader, &templates, name, true)?.cloned();
        }
        let Some(cluster) = &found.cluster else { return Ok(found) };

        let in_full = |listed: Option<&Group>, count: Option<u32>, is_needed: bool| {
            let differs = |group: &&Group| count.is_some_and(|count| count != group.node_count());
            let listed = listed.filter(|group| is_needed || differs(group));
            listed.map_or(Ok(None), |group| reader.whole_group(cluster, group))
        };
        found.workers = in_full(cluster.default_workers(), self.node_count, cluster.has_failed())?;
        found.masters = in_full(cluster.masters(), self.settings.master_count, false)?;
        if let Some(workers) = &found.workers {
            let entries = self.nodes_to_remove.as_ref();
            found.unwanted = Unwanted::read(reader, cluster, workers, self.node_count, entries)?;
        }
        if let Some(image) = found.template.as_ref().and_then(|it| image_to_look_up(cluster, it)) {
            found.image_version = Some(reader.image_version(image)?);
        }
        Ok(found)
    }
}

/// A cluster that still has its first template and image has no upgrade to begin or to finish.
fn image_to_look_up<'a>(cluster: &Cluster, wanted: &'a Template) -> Option<&'a str> {
    let source = cluster.driver.version_source()?;
    let image = wanted.text("image_id").filter(|_| source != VersionSource::Label)?;
    let first_image = cluster.masters().and_then(Group::image);
    (wanted.uuid != cluster.template_id || first_image != Some(image)).then_some(image)
}

impl Found {
    /// A failed cluster never gets this far: the plan refuses it, with or without a wait.
    pub(crate) fn assess(&self) -> Verdict {
        let Some(cluster) = &self.cluster else { return Verdict::Done };
        match (cluster.idleness(), &self.template) {
            (Verdict::Done, Some(wanted)) if wanted.uuid != cluster.template_id => {
                Verdict::DoneWithNote(format!(
                    "The {} keeps its template, since an upgrade to {} would change nothing.",
                    cluster.subject(),
                    wanted.name,
                ))
            }
            (verdict, _) => verdict,
        }
    }
}
