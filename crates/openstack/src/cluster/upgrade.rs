//! Whether a cluster needs an upgrade, and whether one would do what the task asks.

use serde_json::json;
use slipway_module::{Change, NOT_YET_KNOWN, fields::Difference, text};

use super::{ClusterOptions, Found, template_changes::TemplateChanges};
use crate::{
    Plan, Step,
    labels::KUBE_TAG,
    magnum::{Cluster, Driver, Group, Template, VersionSource, is_id},
    upgrade::{self, KubeVersion, running_version, tagged},
};

/// capi-helm can declare an upgrade complete before the masters have begun, and then stops looking.
/// The same request again has it wait for the rest.
const MOST_UPGRADES: u32 = 2;

impl Found {
    /// The version of Kubernetes that the task's template brings, or why that is not known.
    pub(super) fn target_version(&self, cluster: &Cluster) -> Result<KubeVersion, String> {
        let parse = |text: &str| {
            KubeVersion::parse(text).ok_or_else(|| format!("{text} is no version of Kubernetes."))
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

    /// Whether the cluster is known to have been moved to its template, and not created with it.
    fn shows_an_upgrade(&self, cluster: &Cluster) -> bool {
        // The image is looked up only if it is not the cluster's first.
        self.sent.upgrades > 0
            || cluster.is_older_than_its_template()
            || self.image_version.as_ref().is_some_and(Result::is_ok)
    }
}

impl ClusterOptions {
    pub(super) fn upgrade(
        &self,
        cluster: &Cluster,
        found: &Found,
        plan: &mut Plan,
    ) -> Result<Option<Step>, String> {
        let Some(name) = found.template_name.as_deref() else { return Ok(None) };
        let current = cluster.template_id.as_str();
        let refusal = |why: String| format!("Cannot upgrade {}: {why}", cluster.subject());
        let (id, difference) = match &found.template {
            None => (found.template_id(plan), template_difference(cluster, name)),
            Some(wanted) if self.needs_upgrade(cluster, wanted, found).map_err(refusal)? => {
                if found.sent.upgrades > 0 && wanted.uuid != current {
                    return Err(refusal(format!(
                        "Magnum accepted the request, but the cluster has kept its template. {} \
                         Ask the cloud's operator whether its driver can upgrade.",
                        cluster.describe(),
                    )));
                }
                (wanted.uuid.as_str(), template_difference(cluster, name))
            }
            Some(wanted) => {
                let Some(difference) = self.unfinished_upgrade(cluster, found, plan)? else {
                    plan.warnings.extend(self.unapplied_changes(cluster, wanted));
                    return Ok(None);
                };
                (current, difference)
            }
        };
        let write = upgrade::request(cluster, None, id, self.max_batch_size, found.version)?;
        Ok(Some(Step::new(Change::update(cluster.subject(), &[difference]), write)))
    }

    fn needs_upgrade(
        &self,
        cluster: &Cluster,
        wanted: &Template,
        found: &Found,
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
        let target = found.target_version(cluster);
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
        let (given, is_at_rest) = (self.given_version(), cluster.idleness().is_done());
        let Some(running) = running_version(cluster) else {
            return if is_at_rest && given != Some(target) {
                Err(format!(
                    "Magnum does not say which Kubernetes it runs, so {target} could be a \
                     downgrade. Look with `kubectl version`, and then give kube_tag: {target} in labels."
                ))
            } else {
                Ok(())
            };
        };
        // During an upgrade a cluster still reports its old version, so a gap is judged afterwards.
        if is_at_rest || target < running {
            running.check_step_to(target)?;
        }
        // A tag that only repeats the old template's was never meant to hold the cluster back.
        let inherited = cluster.template.as_ref().map(Template::labels).unwrap_or_default();
        let inherited = inherited.get(KUBE_TAG).and_then(KubeVersion::parse);
        if given == Some(running) && target != running && inherited.is_some_and(|it| it > running) {
            return Err(format!(
                "its labels hold it at Kubernetes {running}, and an upgrade would bring {target}. \
                 Give kube_tag: {target} in labels, or keep the template as it was."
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
            "{} would rebuild {} on the template's image, in place of its own. If that will do, \
             set replace_group_images: true, and take image from the group's options.",
            driver.name,
            text::named("node group", special.iter().map(|group| &group.name)),
        ))
    }

    /// The Cluster API drivers record the new template before they act, so it proves nothing.
    fn unfinished_upgrade(
        &self,
        cluster: &Cluster,
        found: &Found,
        plan: &mut Plan,
    ) -> Result<Option<Difference>, String> {
        let versions = running_version(cluster).zip(found.target_version(cluster).ok());
        let is_under_way = !cluster.idleness().is_done() && !cluster.has_failed();
        let behind = versions.filter(|(running, target)| running < target && !is_under_way);
        let Some((running, target)) = behind else { return Ok(None) };
        let state = format!(
            "The {} runs Kubernetes {running}, although its template has {target}.",
            cluster.subject(),
        );
        if self.given_version() != Some(target) {
            // Heat stores the tag of any upgrade, so with Heat the cluster was created with this.
            if cluster.status.is_pristine() || cluster.driver.is_cluster_api == Some(false) {
                return Ok(None);
            }
            if !found.shows_an_upgrade(cluster) && tagged(cluster) == Some(running) {
                let question = format!(
                    "{state} If an upgrade has failed, repeat it with kube_tag: {target} in labels \
                     and merge_labels: true. To stay as it is, give kube_tag: {running} there."
                );
                match self.given_version() {
                    None if cluster.has_failed() => return Err(question),
                    None => plan.warn(question),
                    Some(_) => {}
                }
                return Ok(None);
            }
        }
        if found.sent.upgrades >= MOST_UPGRADES {
            return Err(format!(
                "{state} {} Look at its masters, and run again.",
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
