//! Finding the cluster that a task names.

use std::time::Duration;

use slipway_cloud::only_one;
use slipway_module::{Failure, clock};

use super::{Cluster, Reader, receipt::START_GRACE};

/// How long Magnum, or another run, may take between two of its steps.
pub(crate) const MOMENT: Duration = Duration::from_secs(5);

pub(crate) fn is_id(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

/// Of two runs that create something at once, the later deletes its own within `grace`.
pub(crate) fn ambiguous(why: &str, grace: Duration) -> Failure {
    Failure::unsettled(format!("Cannot tell which is meant: {why}."), grace)
}

impl Reader {
    /// The cluster with its groups.
    pub(crate) fn cluster(&self, name_or_id: &str) -> Result<Option<Cluster>, Failure> {
        self.check_writes_have_started()?;
        let cluster = self.find_cluster(name_or_id)?;
        // For a moment after it appears it has no groups, and so seems to have no masters or nodes.
        // If that lasts it is taken as it is, so that it can be deleted.
        let is_forming =
            |it: &&Cluster| it.status.is("CREATE_IN_PROGRESS") && it.default_workers().is_none();
        if let Some(forming) = cluster.as_ref().filter(is_forming)
            && clock::since(*self.forming_since.get_or_init(clock::now)) < START_GRACE
        {
            return Err(Failure::unsettled(forming.describe(), Duration::MAX));
        }
        Ok(cluster)
    }

    /// The cluster that this run has created, if that is not the one that the name stands for.
    pub(crate) fn own_namesake_of(&self, cluster: &Cluster) -> Result<Option<Cluster>, Failure> {
        let Some(id) = self.created_id().filter(|id| *id != cluster.uuid) else { return Ok(None) };
        Ok(self.cluster_by_id(&id)?.filter(|own| !own.status.is_going()))
    }

    fn find_cluster(&self, name_or_id: &str) -> Result<Option<Cluster>, Failure> {
        let known = self.known_cluster.borrow().clone();
        if let Some(id) = known.as_deref().or(Some(name_or_id).filter(|text| is_id(text))) {
            match self.cluster_by_id(&id.to_lowercase())? {
                // Someone may have made another of that name meanwhile.
                None if !is_id(name_or_id) => {}
                found => return Ok(found),
            }
        }
        let named = self.clusters_named(name_or_id)?;
        let mut staying: Vec<_> = named.iter().filter(|it| !it.status.is_going()).collect();
        if self.has_created_a_cluster() {
            // There was none a moment ago, so all but the oldest are about to be withdrawn.
            staying.truncate(1);
        }
        // A duplicate is not deleted until its driver has installed it.
        let is_building = staying.iter().skip(1).any(|it| it.status.is("CREATE_IN_PROGRESS"));
        let only = only_one("cluster", name_or_id, staying, |it| &it.uuid)
            .map_err(|why| ambiguous(&why, if is_building { START_GRACE } else { MOMENT }))?;
        let Some(cluster) = only.or(named.first()) else { return Ok(None) };
        self.known_cluster.replace(Some(cluster.uuid.clone()));
        Ok(self.with_groups(cluster.clone())?)
    }
}
