//! Whether a cluster needs an upgrade, and whether one would do what the task asks.

use serde_json::json;
use slipway_module::{Change, NOT_YET_KNOWN, Verdict, fields::Difference, text};

use super::{
    ClusterOptions, Found,
    template_changes::{Dropped, TemplateChanges},
};
use crate::{
    Plan, Step,
    labels::KUBE_TAG,
    magnum::{Cluster, Driver, ExtraGroups, Template, VersionSource, is_id},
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
        match cluster.driver.upgrade.as_ref().map(|upgrade| upgrade.version_from) {
            None => Err(String::new()),
            Some(VersionSource::Label) => of_label(),
            Some(VersionSource::Image) => of_image(),
            Some(VersionSource::ImageOrElseLabel) => of_image().or_else(|_| of_label()),
        }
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
            // A template that has been hidden is in no list, and its id is all there is to go by.
            None if name.eq_ignore_ascii_case(current) => return Ok(None),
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
            Some(_) => match self.unfinished_upgrade(cluster, found)? {
                Some(difference) => (current, difference),
                None => return Ok(None),
            },
        };
        let write = upgrade::request(cluster, None, id, self.max_batch_size, found.version)?;
        let step = Step::new(Change::update(cluster.subject(), &[difference]), write);
        Ok(Some(step.with_consequence(lost_images(cluster))))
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
            check_step(cluster, target)?;
        }
        if changes.dropped.is_empty() {
            Ok(changes.has_effect)
        } else {
            Err(explain(driver, &changes.dropped))
        }
    }

    /// The Cluster API drivers record the new template before they act, so it proves nothing.
    fn unfinished_upgrade(
        &self,
        cluster: &Cluster,
        found: &Found,
    ) -> Result<Option<Difference>, String> {
        let versions = running_version(cluster).zip(found.target_version(cluster).ok());
        let Some((running, target)) = versions.filter(|(running, target)| running < target) else {
            return Ok(None);
        };
        let state = format!(
            "The {} runs Kubernetes {running}, although its template has {target}.",
            cluster.subject(),
        );
        let given = self.labels.as_ref().and_then(|it| KubeVersion::parse(it.get(KUBE_TAG)?));
        // It may have been created with a version of its own.
        let may_be_its_own = found.image_version.as_ref().is_none_or(Result::is_err)
            && tagged(cluster) == Some(running)
            && found.sent.upgrades == 0
            && !cluster.is_older_than_its_template();
        let is_asked_for = given == Some(target);
        if !cluster.idleness().is_done() && !cluster.has_failed()
            || !is_asked_for && (cluster.status.is_pristine() || may_be_its_own && given.is_some())
        {
            Ok(None)
        } else if may_be_its_own && !is_asked_for {
            Err(format!(
                "{state} If an upgrade has failed, repeat it with kube_tag: {target} in labels and \
                 merge_labels: true. To stay as it is, give kube_tag: {running} there."
            ))
        } else if found.sent.upgrades >= MOST_UPGRADES {
            Err(format!("{state} {} Look at its masters, and run again.", cluster.describe()))
        } else {
            let refusal = |why| format!("Cannot finish upgrading {}: {why}", cluster.subject());
            running.check_step_to(target).map_err(refusal)?;
            let [running, target] = [running, target].map(|version| json!(version.to_string()));
            Ok(Some(Difference::in_place("coe_version", running, target)))
        }
    }
}

/// While an upgrade is under way the cluster still reports its old version, so a gap is judged
/// afterwards.
fn check_step(cluster: &Cluster, target: KubeVersion) -> Result<(), String> {
    let running =
        running_version(cluster).filter(|it| cluster.idleness().is_done() || target < *it);
    running.map_or(Ok(()), |running| running.check_step_to(target))
}

fn explain(driver: &Driver, dropped: &[Dropped]) -> String {
    let changes = text::all_of(dropped.iter().map(|it| &it.description));
    let names = || dropped.iter().map(|it| it.name.as_str());
    let cause = match &driver.upgrade {
        None => format!("from Magnum 18 on {} upgrades nothing, so cannot change", driver.name),
        Some(_) => format!("in an upgrade {} change", driver.does_not()),
    };
    let from_image =
        driver.upgrade.as_ref().is_some_and(|it| it.version_from != VersionSource::Label);
    let hint = if from_image && names().any(|name| name == KUBE_TAG) {
        " The version of Kubernetes is that of the image."
    } else {
        ""
    };
    format!(
        "{cause} {changes}.{hint} Give the template its former values. {} To go on without the \
         change, list {} in ignore_template_changes.",
        alternative(driver, names()),
        text::all_of(names()),
    )
}

/// How to get settings that an existing cluster cannot be given.
pub(super) fn alternative<'a>(driver: &Driver, names: impl Iterator<Item = &'a str>) -> String {
    let (of_groups, others): (Vec<_>, Vec<_>) = names.partition(|name| {
        matches!(*name, "flavor" | "image" | "docker_volume_size")
            && !driver.ignores_in_groups(name)
    });
    let for_workers =
        format!("For workers with another {}, add a node group.", text::all_of(&of_groups));
    match (of_groups.is_empty(), others.is_empty()) {
        (true, _) => "Only a new cluster can differ in that.".to_owned(),
        (false, true) => for_workers,
        (false, false) => format!("{for_workers} The rest takes a new cluster."),
    }
}

fn template_difference(cluster: &Cluster, wanted: &str) -> Difference {
    let is_by_name = !is_id(wanted) && wanted != NOT_YET_KNOWN;
    let named = cluster.template.as_ref().filter(|_| is_by_name);
    let current = named.map_or(&cluster.template_id, |template| &template.name);
    Difference::in_place("cluster_template", json!(current), json!(wanted))
}

fn lost_images(cluster: &Cluster) -> Verdict {
    let driver = cluster.driver;
    let moves_groups =
        driver.upgrade.as_ref().is_some_and(|it| it.extra_groups == ExtraGroups::WithCluster);
    let usual = cluster.default_workers().and_then(|group| group.image());
    let special: Vec<_> = cluster.groups.iter().filter(|group| group.image() != usual).collect();
    if !moves_groups || driver.ignores_in_groups("image") || special.is_empty() {
        return Verdict::Done;
    }
    Verdict::DoneWithWarning(format!(
        "In an upgrade {} gives every node group the template's image, in place of that of {}.",
        driver.name,
        text::named("node group", special.iter().map(|group| &group.name)),
    ))
}
