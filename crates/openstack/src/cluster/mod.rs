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
    scaling::NodesToRemove,
    template,
    upgrade::default_batch_size,
};

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct ClusterOptions {
    /// The cluster's name, or the id of an existing cluster.
    name: String,
    /// Whether the cluster should exist. Deleting it deletes its nodes and everything on them.
    #[serde(default)]
    state: State,
    /// The template, by name or id. Required to create the cluster. Changing it upgrades the
    /// cluster in place. The upgrade is refused if it would downgrade Kubernetes or skip a minor
    /// version, or if the template changes something that the cloud's driver would not apply.
    #[schemars(extend("x-aliases" = ["cluster_template_id"]))]
    cluster_template: Option<String>,
    /// Names of settings and labels, such as `flavor` or `calico_tag`, that a new template may
    /// change even though the cluster will keep its current values.
    ignore_template_changes: Option<Vec<String>>,
    /// Allow an upgrade that replaces the node groups' own images with the template's image, as the
    /// vexxhost driver does.
    #[serde(default)]
    replace_group_images: bool,
    /// The number of nodes in the default worker group. Changing it resizes the group. If omitted,
    /// a new cluster gets 1. Omit it if an autoscaler manages the group. After a failed update,
    /// giving the current number retries the update once.
    node_count: Option<u32>,
    /// The servers to remove first when `node_count` is lowered, by name, id or address. The task
    /// is refused if a server is not in the group, or if the driver would ignore the list.
    nodes_to_remove: Option<Vec<String>>,
    /// How many nodes an upgrade replaces at a time.
    #[serde(default = "default_batch_size")]
    #[schemars(range(min = 1))]
    max_batch_size: u32,
    #[serde(flatten)]
    settings: ClusterSettings,
    /// Settings for Magnum's driver, which replace all the template's labels. They are fixed at
    /// creation.
    labels: Option<Labels>,
    /// Add `labels` to the template's, rather than replacing them.
    #[serde(default)]
    merge_labels: bool,
    /// How many minutes the Heat driver spends creating the cluster before it gives up. Magnum's
    /// default is 60. The other drivers never give up.
    create_timeout: Option<u32>,
    /// If the cluster's creation failed, delete the cluster and create it again, once. A cluster is
    /// never rebuilt in any other case.
    #[serde(default)]
    recreate_failed: bool,
}

pub(crate) struct ObservedCluster {
    cluster: Option<Cluster>,
    /// The cluster that this run created, if another run created one of the same name first.
    duplicate: Option<Cluster>,
    /// The default groups with all their fields. They are read only if they may need a resize.
    workers: Option<Group>,
    masters: Option<Group>,
    to_remove: NodesToRemove,
    /// The name or id by which the task refers to its template.
    template_name: Option<String>,
    template: Option<Template>,
    /// The Kubernetes version of the template's image. It is read only if the cluster may not run
    /// it yet.
    image_version: Option<Result<String, String>>,
    version: Version,
    is_restricted: bool,
    sent: Sent,
}

impl ClusterOptions {
    /// If `given` is set, that template is used as it is and none is looked up.
    pub(crate) fn read(
        &self,
        reader: &Reader,
        given: Option<Template>,
    ) -> Result<ObservedCluster, Failure> {
        let name = self.cluster_template.as_deref().map(str::trim);
        let cluster = || reader.cluster(self.name.trim());
        let (cluster, mut templates) = match self.state {
            State::Present => reader.templates_beside(cluster)?,
            State::Absent => (cluster()?, Vec::new()),
        };
        let mut observed = ObservedCluster {
            cluster,
            duplicate: None,
            workers: None,
            masters: None,
            to_remove: NodesToRemove::default(),
            template_name: given.as_ref().map(|it| it.uuid.as_str()).or(name).map(str::to_owned),
            template: given,
            image_version: None,
            version: reader.version,
            is_restricted: reader.is_restricted,
            sent: reader.sent(),
        };
        if self.state == State::Absent {
            return Ok(observed);
        }
        if let Some(cluster) = &mut observed.cluster {
            reader.identify(cluster, &mut templates)?;
            observed.duplicate = reader.own_duplicate_of(cluster)?;
        }
        if let Some(name) = name {
            observed.template = template::find(reader, &templates, name, true)?.cloned();
        }
        let Some(cluster) = &observed.cluster else { return Ok(observed) };

        let in_full = |listed: Option<&Group>, count: Option<u32>, is_needed: bool| {
            let differs = |group: &&Group| count.is_some_and(|count| count != group.node_count());
            let listed = listed.filter(|group| is_needed || differs(group));
            listed.map_or(Ok(None), |group| reader.group_details(cluster, group))
        };
        observed.workers =
            in_full(cluster.default_workers(), self.node_count, cluster.has_failed())?;
        observed.masters = in_full(cluster.masters(), self.settings.master_count, false)?;
        if let Some(workers) = &observed.workers {
            let entries = self.nodes_to_remove.as_ref();
            observed.to_remove =
                NodesToRemove::read(reader, cluster, workers, self.node_count, entries)?;
        }
        if let Some(image) = observed.template.as_ref().and_then(|it| image_to_look_up(cluster, it))
        {
            observed.image_version = Some(reader.image_version(image)?);
        }
        Ok(observed)
    }
}

/// The image whose version is needed. A cluster that still has its original template and image
/// needs none, because it has no upgrade to start or finish.
fn image_to_look_up<'a>(cluster: &Cluster, wanted: &'a Template) -> Option<&'a str> {
    let source = cluster.driver.version_source()?;
    let image = wanted.text("image_id").filter(|_| source != VersionSource::Label)?;
    let first_image = cluster.masters().and_then(Group::image);
    (wanted.uuid != cluster.template_id || first_image != Some(image)).then_some(image)
}

impl ObservedCluster {
    /// A failed cluster never reaches this point: the plan refuses it, whatever `wait` is.
    pub(crate) fn assess(&self) -> Verdict {
        let Some(cluster) = &self.cluster else { return Verdict::Done };
        match (cluster.idle_verdict(), &self.template) {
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
