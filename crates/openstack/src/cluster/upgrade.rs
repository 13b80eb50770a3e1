//! Decides whether a cluster needs an upgrade, and whether an upgrade would do what the task asks.

use serde_json::json;
use slipway_module::{Change, NOT_YET_KNOWN, fields::Difference, text};

use super::{ClusterOptions, ObservedCluster, template_changes::TemplateChanges};
use crate::{
    Plan, Step,
    labels::KUBE_TAG,
    magnum::{Cluster, Driver, Group, Template, VersionSource, is_id},
    upgrade::{self, KubeVersion, running_version, tagged},
};

/// capi-helm can report an upgrade as complete before the masters have started, and then stops
/// tracking it. Sending the same request again makes it wait for the rest.
const MAX_UPGRADE_REQUESTS: u32 = 2;

impl ObservedCluster {
    /// The Kubernetes version of the task's template, or the reason why it is unknown.
    pub(super) fn target_version(&self, cluster: &Cluster) -> Result<KubeVersion, String> {
        let parse = |text: &str| {
            KubeVersion::parse(text).ok_or_else(|| format!("{text} is not a Kubernetes version."))
        };
        let of_label = || {
            let labels = self.template.as_ref().map(Template::labels).unwrap_or_default();
            parse(labels.get(KUBE_TAG).ok_or("The template has no label kube_tag.")?)
        };
        let of_image = || parse(&self.image_version.clone().unwrap_or(Err(String::new()))?);
        match cluster.driver.version_source() {
            None => Err(String::new()),
            Some(VersionSource::Label) => of_label(),
            Some(VersionSource::Image) => of_image(),
            Some(VersionSource::ImageOrElseLabel) => of_image().or_else(|_| of_label()),
        }
    }

    /// Whether the cluster is known to have been upgraded to its template, rather than created with
    /// it.
    fn shows_an_upgrade(&self, cluster: &Cluster) -> bool {
        // The image is looked up only if it differs from the cluster's original image.
        self.sent.upgrades > 0
            || cluster.is_older_than_its_template()
            || self.image_version.as_ref().is_some_and(Result::is_ok)
    }
}

impl ClusterOptions {
    pub(super) fn upgrade(
        &self,
        cluster: &Cluster,
        observed: &ObservedCluster,
        plan: &mut Plan,
    ) -> Result<Option<Step>, String> {
        let Some(name) = observed.template_name.as_deref() else { return Ok(None) };
        let current = cluster.template_id.as_str();
        let refusal = |why: String| format!("Cannot upgrade {}: {why}", cluster.subject());
        let (id, difference) = match &observed.template {
            None => (observed.template_id(plan), template_difference(cluster, name)),
            Some(wanted) if self.needs_upgrade(cluster, wanted, observed).map_err(refusal)? => {
                if observed.sent.upgrades > 0 && wanted.uuid != current {
                    return Err(refusal(format!(
                        "Magnum accepted the request, but the cluster has kept its template. {} \
                         Ask the cloud's operator whether its driver can upgrade.",
                        cluster.describe(),
                    )));
                }
                (wanted.uuid.as_str(), template_difference(cluster, name))
            }
            Some(wanted) => {
                let Some(difference) = self.unfinished_upgrade(cluster, observed, plan)? else {
                    plan.warnings.extend(self.unapplied_changes(cluster, wanted));
                    return Ok(None);
                };
                (current, difference)
            }
        };
        let write = upgrade::request(cluster, None, id, self.max_batch_size, observed.version)?;
        Ok(Some(Step::new(Change::update(cluster.subject(), &[difference]), write)))
    }

    fn needs_upgrade(
        &self,
        cluster: &Cluster,
        wanted: &Template,
        observed: &ObservedCluster,
    ) -> Result<bool, String> {
        if wanted.uuid == cluster.template_id {
            return Ok(false);
        }
        let driver = cluster.driver;
        if let Some(other) = Driver::of_template(wanted).filter(|it| it.name != driver.name) {
            return Err(format!(
                "it has {}, and the template is for {}. Make a new cluster.",
                driver.name, other.name,
            ));
        }
        let target = observed.target_version(cluster);
        let changes = TemplateChanges::of(self, cluster, wanted, target.clone().ok());
        if changes.has_effect {
            let target = target.map_err(|why| {
                format!("{} needs the template's version of Kubernetes. {why}", driver.name)
            })?;
            self.check_version(cluster, target)?;
            self.check_group_images(cluster, wanted)?;
        }
        changes.check(driver).map(|()| changes.has_effect)
    }

    /// The `kube_tag` in the task's own labels.
    fn given_version(&self) -> Option<KubeVersion> {
        KubeVersion::parse(self.labels.as_ref()?.get(KUBE_TAG)?)
    }

    fn check_version(&self, cluster: &Cluster, target: KubeVersion) -> Result<(), String> {
        let (given, is_idle) = (self.given_version(), cluster.idle_verdict().is_done());
        let Some(running) = running_version(cluster) else {
            return if is_idle && given != Some(target) {
                Err(format!(
                    "Magnum does not report its Kubernetes version, so {target} could be a \
                     downgrade. Check with `kubectl version`, and then give kube_tag: {target} in \
                     labels."
                ))
            } else {
                Ok(())
            };
        };
        // A cluster reports its old version during an upgrade, so check for a skipped minor version
        // only once it is idle.
        if is_idle || target < running {
            running.check_step_to(target)?;
        }
        // Refuse only if the task's tag deliberately pins the cluster. A tag that just repeats the
        // old template's is not a pin.
        let inherited = cluster.template.as_ref().map(Template::labels).unwrap_or_default();
        let inherited = inherited.get(KUBE_TAG).and_then(KubeVersion::parse);
        if given == Some(running) && target != running && inherited.is_some_and(|it| it > running) {
            return Err(format!(
                "its labels hold it at Kubernetes {running}, but an upgrade would install \
                 {target}. Give kube_tag: {target} in labels, or keep the template as it was."
            ));
        }
        Ok(())
    }

    fn check_group_images(&self, cluster: &Cluster, wanted: &Template) -> Result<(), String> {
        let driver = cluster.driver;
        let usual = [cluster.default_workers().and_then(Group::image), wanted.text("image_id")];
        let special: Vec<_> =
            cluster.groups.iter().filter(|it| !usual.contains(&it.image())).collect();
        if special.is_empty()
            || !driver.upgrades_groups_with_cluster()
            || driver.ignores_in_groups("image")
            || self.replace_group_images
        {
            return Ok(());
        }
        Err(format!(
            "{} would rebuild {} on the template's image, replacing the group's own image. To \
             allow that, set replace_group_images: true, and remove image from the group's \
             options.",
            driver.name,
            text::named("node group", special.iter().map(|group| &group.name)),
        ))
    }

    /// Detects an upgrade that did not finish. The Cluster API drivers record the new template
    /// before they act, so the recorded template does not prove that the upgrade succeeded.
    fn unfinished_upgrade(
        &self,
        cluster: &Cluster,
        observed: &ObservedCluster,
        plan: &mut Plan,
    ) -> Result<Option<Difference>, String> {
        let versions = running_version(cluster).zip(observed.target_version(cluster).ok());
        let is_under_way = !cluster.idle_verdict().is_done() && !cluster.has_failed();
        let behind = versions.filter(|(running, target)| running < target && !is_under_way);
        let Some((running, target)) = behind else { return Ok(None) };
        let state = format!(
            "The {} runs Kubernetes {running}, although its template has {target}.",
            cluster.subject(),
        );
        if self.given_version() != Some(target) {
            // There is no upgrade to finish if the cluster was never updated. Heat stores the tag
            // of every upgrade, so with Heat the cluster was created with the older version.
            if cluster.status.is_pristine() || cluster.driver.is_cluster_api == Some(false) {
                return Ok(None);
            }
            if !observed.shows_an_upgrade(cluster) && tagged(cluster) == Some(running) {
                let question = format!(
                    "{state} If an upgrade has failed, repeat it with kube_tag: {target} in \
                     labels and merge_labels: true. To keep the current version, give kube_tag: \
                     {running} in labels."
                );
                match self.given_version() {
                    None if cluster.has_failed() => return Err(question),
                    None => plan.warn(question),
                    Some(_) => {}
                }
                return Ok(None);
            }
        }
        if observed.sent.upgrades >= MAX_UPGRADE_REQUESTS {
            return Err(format!(
                "{state} {} Check its masters, and run again.",
                cluster.describe()
            ));
        }
        let refusal = |why| format!("Cannot finish upgrading {}: {why}", cluster.subject());
        running.check_step_to(target).map_err(refusal)?;
        let [running, target] = [running, target].map(|version| json!(version.to_string()));
        Ok(Some(Difference::in_place("coe_version", running, target)))
    }
}

fn template_difference(cluster: &Cluster, wanted: &str) -> Difference {
    let is_by_name = !is_id(wanted) && wanted != NOT_YET_KNOWN;
    let named = cluster.template.as_ref().filter(|_| is_by_name);
    let current = named.map_or(&cluster.template_id, |template| &template.name);
    Difference::in_place("cluster_template", json!(current), json!(wanted))
}
