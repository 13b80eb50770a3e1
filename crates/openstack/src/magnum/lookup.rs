//! Finds the cluster that a task names.

use std::time::Duration;

use slipway_cloud::only_one;
use slipway_module::{Failure, clock};

use super::{Cluster, Feature, Reader, reader::groups_path, receipt::START_GRACE};

/// How long to retry a read that may have caught Magnum, or another run, between two steps.
pub(crate) const BRIEF_GRACE: Duration = Duration::from_secs(5);

pub(crate) fn is_id(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

/// An ambiguous name is retried for `grace`: when two runs create the same object at once, the
/// later run deletes its duplicate within that time.
pub(crate) fn ambiguous(why: &str, grace: Duration) -> Failure {
    Failure::unsettled(format!("Cannot tell which one the task means: {why}."), grace)
}

impl Reader {
    /// Reads the cluster with its groups.
    pub(crate) fn cluster(&self, name_or_id: &str) -> Result<Option<Cluster>, Failure> {
        self.check_writes_have_started()?;
        let cluster = self.find_cluster_beside_its_groups(name_or_id)?;
        // A new cluster briefly has no groups, and so seems to have no masters or nodes. If that
        // persists, return the cluster anyway so that it can be deleted.
        let lacks_groups =
            |it: &&Cluster| it.status.is("CREATE_IN_PROGRESS") && it.default_workers().is_none();
        if let Some(incomplete) = cluster.as_ref().filter(lacks_groups)
            && clock::since(*self.without_groups_since.get_or_init(clock::now)) < START_GRACE
        {
            return Err(Failure::unsettled(incomplete.describe(), Duration::MAX));
        }
        Ok(cluster)
    }

    /// The cluster that this run created, if the name resolves to a different cluster.
    pub(crate) fn own_duplicate_of(&self, cluster: &Cluster) -> Result<Option<Cluster>, Failure> {
        let Some(id) = self.created_id().filter(|id| *id != cluster.uuid) else { return Ok(None) };
        Ok(self.cluster_by_id(&id)?.filter(|own| !own.status.is_deleting_or_deleted()))
    }

    /// At first, this reads the groups of the cluster that an earlier task found, while it looks
    /// the name up again. Later it keeps to the order, since this run's writes may be under way.
    fn find_cluster_beside_its_groups(&self, name_or_id: &str) -> Result<Option<Cluster>, Failure> {
        let find = || self.find_cluster(name_or_id);
        if self.has_looked.replace(true) || self.version.allows(Feature::GROUPS).is_err() {
            return find();
        }
        let cluster = match self.service.hint(name_or_id) {
            Some(id) => self.while_reading(&groups_path(&id), find)?,
            None => find()?,
        };
        Ok(cluster.inspect(|it| self.service.leave_hint(name_or_id, &it.uuid)))
    }

    fn find_cluster(&self, name_or_id: &str) -> Result<Option<Cluster>, Failure> {
        let known = self.known_cluster.borrow().clone();
        if let Some(id) = known.as_deref().or(Some(name_or_id).filter(|text| is_id(text))) {
            match self.cluster_by_id(&id.to_lowercase())? {
                // The cluster is gone, but someone may have created another with the same name.
                None if !is_id(name_or_id) => {}
                found => return Ok(found),
            }
        }
        let named = self.clusters_named(name_or_id)?;
        let mut staying: Vec<_> =
            named.iter().filter(|it| !it.status.is_deleting_or_deleted()).collect();
        if self.has_created_a_cluster() {
            // No cluster had this name a moment ago, so all except the oldest are duplicates that
            // their runs are about to delete.
            staying.truncate(1);
        }
        // A duplicate is not deleted until its driver has installed it.
        let is_building = staying.iter().skip(1).any(|it| it.status.is("CREATE_IN_PROGRESS"));
        let only = only_one("cluster", name_or_id, staying, |it| &it.uuid)
            .map_err(|why| ambiguous(&why, if is_building { START_GRACE } else { BRIEF_GRACE }))?;
        let Some(cluster) = only.or(named.first()) else { return Ok(None) };
        self.known_cluster.replace(Some(cluster.uuid.clone()));
        Ok(self.with_groups(cluster.clone())?)
    }
}
