//! Upgrades a node group to its cluster's version, if the driver does not do that itself.

use serde_json::json;
use slipway_module::{Change, fields::Difference};

use super::{GroupOptions, ObservedGroup};
use crate::{
    Plan, Step,
    labels::{Inherited, KUBE_TAG},
    magnum::{Cluster, ExtraGroups, Group, with_api_fields},
    upgrade::{self, KubeVersion},
};

impl GroupOptions {
    pub(super) fn upgrade(
        &self,
        cluster: &Cluster,
        group: &Group,
        observed: &ObservedGroup,
        plan: &mut Plan,
    ) -> Result<Option<Step>, String> {
        let is_pinned = self.settings.image.is_some()
            || self.labels.as_ref().is_some_and(|labels| labels.get(KUBE_TAG).is_some());
        let follows = self.upgrade && !is_pinned && !group.is_default();
        match cluster.driver.upgrade.as_ref().filter(|_| follows).map(|it| it.extra_groups) {
            Some(ExtraGroups::OneByOne) => self.step_to_clusters_tag(cluster, group, observed),
            Some(ExtraGroups::Unknown) if group.image() != cluster.image() => {
                plan.warn(format!(
                    "The {} may not have been upgraded with its cluster, which has {}. Check the \
                     version of its nodes.",
                    self.subject(),
                    cluster.driver.name,
                ));
                Ok(None)
            }
            _ => Ok(None),
        }
    }

    /// An upgrade gives the group the `kube_tag` of the cluster's template, and the group must not
    /// become newer than the masters.
    fn step_to_clusters_tag(
        &self,
        cluster: &Cluster,
        group: &Group,
        observed: &ObservedGroup,
    ) -> Result<Option<Step>, String> {
        let [current, wanted] = [&group.fields, &cluster.fields].map(|it| &it["labels"][KUBE_TAG]);
        let is_the_templates = !with_api_fields::<Inherited>(&cluster.fields, &()).is_own(KUBE_TAG);
        let [from, to] = [current, wanted].map(|tag| tag.as_str().and_then(KubeVersion::parse));
        let behind = from.zip(to).filter(|(from, to)| from <= to && current != wanted);
        let Some((from, to)) = behind.filter(|_| is_the_templates) else { return Ok(None) };
        from.check_step_to(to).map_err(|_| {
            format!(
                "Cannot upgrade {} from Kubernetes {from} to {to}, which skips a minor version. \
                 Make a new group, and remove this one in a later run.",
                self.subject(),
            )
        })?;
        let id = &cluster.template_id;
        let write =
            upgrade::request(cluster, Some(group), id, self.max_batch_size, observed.version)?;
        let tags =
            Difference::in_place("labels", json!({KUBE_TAG: current}), json!({KUBE_TAG: wanted}));
        Ok(Some(Step::new(Change::update(self.subject(), &[tags]), write)))
    }
}
