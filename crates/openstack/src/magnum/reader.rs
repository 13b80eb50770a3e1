//! Reads, and finding things by name.

use std::{
    cell::RefCell,
    collections::HashMap,
    time::{Duration, Instant},
};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use slipway_module::{Failure, secret, text};
use slipway_rest::{Error, Pace, Request, Service, StatusCode};

use super::{
    Cluster, Feature, Group, Template, Version,
    operation::{INSTALL_TIMEOUT, START_TIMEOUT},
};
use crate::cloud::{self, Catalog, Connection, Keystone, ServiceKind, Session};

const MAGNUM: ServiceKind = ServiceKind {
    name: "container-infra",
    types: &["container-infrastructure-management", "container-infrastructure", "container-infra"],
    version: "/v1",
};
/// How long Magnum, or a rival run, may take between two of its steps.
const MOMENT: Duration = Duration::from_secs(5);

pub(crate) fn is_id(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

/// What this run has asked of Magnum. What fails after that is not tried again.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sent {
    /// A creation or any change.
    pub(crate) work: bool,
    pub(crate) deletion: bool,
    pub(crate) upgrades: u32,
}

pub(crate) struct Reader {
    pub(super) service: Service<Keystone>,
    pub(super) catalog: Catalog,
    pub(crate) project_id: String,
    /// Whether the credentials may not make others.
    pub(crate) is_restricted: bool,
    pub(crate) version: Version,
    /// The cluster that the run's name stands for. Once found, it is read by its id.
    pub(super) known_cluster: RefCell<Option<String>>,
    pub(crate) sent: Sent,
    pub(super) image_versions: RefCell<HashMap<String, Result<String, String>>>,
    pub(super) warnings: Vec<String>,
    connected_at: Instant,
}

impl Reader {
    pub(super) fn connect(options: &Connection) -> Result<Self, Failure> {
        let Session { mut service, project_id, catalog, is_restricted, warnings } =
            cloud::sign_in(options, &MAGNUM)?;
        let reply = service.call(&Request::get("read Magnum's API version", ""))?;
        let root: Value = reply.json()?;
        let newest = root["versions"][0]["max_version"]
            .as_str()
            .and_then(|text| text.strip_prefix("1.")?.parse().ok());
        let version = Version(Version::NEWEST_KNOWN.min(newest.ok_or_else(|| reply.garbled())?));
        service.set_header("OpenStack-API-Version", format!("container-infra 1.{}", version.0));
        let known_cluster = RefCell::default();
        Ok(Self {
            service,
            catalog,
            project_id,
            is_restricted,
            version,
            known_cluster,
            sent: Sent::default(),
            image_versions: RefCell::default(),
            warnings,
            connected_at: Instant::now(),
        })
    }

    /// After that long, a driver that seemed to be installing a cluster must have been interrupted.
    pub(crate) fn has_outlasted_an_install(&self) -> bool {
        self.connected_at.elapsed() > INSTALL_TIMEOUT
    }

    pub(crate) fn is_own(&self, project_id: Option<&String>) -> bool {
        project_id.is_none_or(|id| *id == self.project_id)
    }

    /// All that can be seen, once any rival run has withdrawn its template of this name.
    pub(crate) fn templates_for(&self, name: &str) -> Result<Vec<Template>, Error> {
        let is_named = |it: &&Template| it.name == name && self.is_own(it.project_id.as_ref());
        settled(
            MOMENT,
            || self.templates(),
            |all| all.as_ref().is_ok_and(|all| all.iter().filter(is_named).count() > 1),
        )
    }

    /// Oldest first. An administrator gets those of every project.
    pub(crate) fn templates(&self) -> Result<Vec<Template>, Error> {
        let templates: Vec<Template> =
            self.list("list cluster templates", "clustertemplates/detail", "clustertemplates")?;
        templates.iter().for_each(conceal_passwords);
        Ok(templates)
    }

    /// Gives the cluster its template and its driver. A template that has been hidden is in no
    /// list, so it is read by its id and added to `templates`.
    pub(crate) fn identify(
        &self,
        cluster: &mut Cluster,
        templates: &mut Vec<Template>,
    ) -> Result<(), Error> {
        let id = &cluster.template_id;
        if !templates.iter().any(|template| template.uuid == *id) {
            let hidden =
                self.get(format!("read cluster template {id}"), &format!("clustertemplates/{id}"))?;
            templates.extend(hidden.inspect(conceal_passwords));
        }
        cluster.identify(templates);
        Ok(())
    }

    /// Oldest first, without their groups. An administrator gets those of every project.
    pub(crate) fn clusters(&self) -> Result<Vec<Cluster>, Error> {
        with_masters(|| self.list("list clusters", "clusters/detail", "clusters"))
    }

    /// The project's own clusters of this name. There is no way to ask for only those.
    pub(super) fn clusters_named(&self, name: &str) -> Result<Vec<Cluster>, Error> {
        let mut clusters = self.clusters()?;
        clusters.retain(|cluster| cluster.name == name && self.is_own(cluster.project_id.as_ref()));
        Ok(clusters)
    }

    /// The cluster with its groups. For a moment after it appears it has none, and so seems to have
    /// no masters or nodes: that moment is waited out.
    pub(crate) fn cluster(&self, name_or_id: &str) -> Result<Option<Cluster>, Failure> {
        let is_forming =
            |it: &Cluster| it.status.is("CREATE_IN_PROGRESS") && it.default_workers().is_none();
        settled(
            START_TIMEOUT,
            || self.find_cluster(name_or_id),
            |found| matches!(found, Ok(Some(cluster)) if is_forming(cluster)),
        )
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
        // Of two runs that create it at once, the later withdraws its cluster, once the driver has
        // installed it.
        let rivals = |named: &Result<Vec<Cluster>, Error>| {
            let staying = named.iter().flatten().filter(|cluster| !cluster.status.is_going());
            staying.skip(1).map(|cluster| cluster.status.clone()).collect::<Vec<_>>()
        };
        let read = || self.clusters_named(name_or_id);
        let once_installed = || {
            settled(START_TIMEOUT, read, |named| {
                rivals(named).iter().any(|it| it.is("CREATE_IN_PROGRESS"))
            })
        };
        let mut named = settled(MOMENT, once_installed, |named| !rivals(named).is_empty())?;
        if named.iter().any(|cluster| !cluster.status.is_going()) {
            named.retain(|cluster| !cluster.status.is_going());
            only_one("clusters", name_or_id, named.iter().map(|cluster| &cluster.uuid))?;
        }
        let Some(cluster) = named.into_iter().next() else { return Ok(None) };
        self.known_cluster.replace(Some(cluster.uuid.clone()));
        Ok(self.with_groups(cluster)?)
    }

    pub(crate) fn cluster_by_id(&self, id: &str) -> Result<Option<Cluster>, Error> {
        let cluster =
            with_masters(|| self.get(format!("read cluster {id}"), &format!("clusters/{id}")))?;
        Ok(cluster.map(|cluster| self.with_groups(cluster)).transpose()?.flatten())
    }

    /// `None` if it has gone meanwhile.
    fn with_groups(&self, mut cluster: Cluster) -> Result<Option<Cluster>, Error> {
        cluster.identify(&[]);
        if self.version.allows(Feature::GROUPS).is_err() {
            let fields = json!({
                "is_default": true,
                "role": "worker",
                "node_count": cluster.fields["node_count"],
                "stack_id": cluster.stack_id(),
            });
            let (name, status) = ("default-worker".to_owned(), cluster.status.clone());
            cluster.groups = vec![Group { uuid: String::new(), name, status, fields }];
            return Ok(Some(cluster));
        }
        let action = format!("list the node groups of {}", cluster.subject());
        let path = format!("clusters/{}/nodegroups", cluster.uuid);
        let Some(groups) = unless_gone(self.list::<Group>(&action, &path, "nodegroups"))? else {
            return Ok(None);
        };
        for listed in groups {
            // A list leaves out the reason.
            let group = if listed.status.is_failure() {
                self.whole_group(&cluster, &listed)?
            } else {
                Some(listed)
            };
            cluster.groups.extend(group);
        }
        Ok(Some(cluster))
    }

    /// All the fields of one of a cluster's groups.
    pub(crate) fn group(
        &self,
        cluster: &Cluster,
        name_or_id: &str,
    ) -> Result<Option<Group>, Error> {
        cluster.group(name_or_id).map_or(Ok(None), |listed| self.whole_group(cluster, listed))
    }

    pub(crate) fn whole_group(
        &self,
        cluster: &Cluster,
        listed: &Group,
    ) -> Result<Option<Group>, Error> {
        if listed.uuid.is_empty() {
            return Ok(Some(listed.clone()));
        }
        self.get(format!("read {}", cluster.subject_of(listed)), &cluster.path_of(listed))
    }

    /// The authority of a cluster's API server, in PEM.
    pub(crate) fn authority(&self, cluster: &Cluster) -> Result<String, Error> {
        let action = format!("read the certificate authority of {}", cluster.subject());
        self.certificate(&Request::get(action, format!("v1/certificates/{}", cluster.uuid)))
    }

    pub(super) fn certificate(&self, request: &Request) -> Result<String, Error> {
        let reply = self.service.call(request)?;
        reply.json::<Value>()?["pem"].as_str().map(str::to_owned).ok_or_else(|| reply.garbled())
    }

    fn get<T: DeserializeOwned>(&self, action: String, path: &str) -> Result<Option<T>, Error> {
        unless_gone(
            self.service
                .call(&Request::get(action, format!("v1/{path}")))
                .and_then(|reply| reply.json()),
        )
    }

    fn list<T: DeserializeOwned>(
        &self,
        action: &str,
        path: &str,
        key: &str,
    ) -> Result<Vec<T>, Error> {
        self.service.pages(&Request::get(action, format!("v1/{path}")), |reply| {
            let page: Value = reply.json()?;
            let items = Vec::deserialize(&page[key]).map_err(|_| reply.garbled())?;
            Ok((items, page["next"].as_str().map(str::to_owned)))
        })
    }
}

fn conceal_passwords(template: &Template) {
    for proxy in ["http_proxy", "https_proxy"] {
        secret::conceal_password_in(template.text(proxy).unwrap_or_default());
    }
}

/// Reads again, for at most `limit`, while the answer is one that passes by itself.
fn settled<T>(limit: Duration, read: impl Fn() -> T, is_passing: impl Fn(&T) -> bool) -> T {
    let mut pace = Pace::default();
    loop {
        let answer = read();
        if !is_passing(&answer) || pace.elapsed() > limit {
            return answer;
        }
        pace.rest(limit);
    }
}

/// A cluster has no masters just as it appears and just before it goes. Magnum then fails its own
/// validation, and answers 400 to any read that includes that cluster.
fn with_masters<T>(read: impl Fn() -> Result<T, Error>) -> Result<T, Error> {
    settled(MOMENT, read, |answer| {
        answer.as_ref().is_err_and(|error| {
            error.is(StatusCode::BAD_REQUEST) && error.to_string().contains("master_count")
        })
    })
}

fn unless_gone<T>(read: Result<T, Error>) -> Result<Option<T>, Error> {
    match read {
        Err(error) if error.is(StatusCode::NOT_FOUND) => Ok(None),
        read => read.map(Some),
    }
}

/// Names may repeat, and a guess could change the wrong thing.
pub(crate) fn only_one<'a>(
    plural: &str,
    name: &str,
    ids: impl ExactSizeIterator<Item = &'a String>,
) -> Result<(), Failure> {
    if ids.len() <= 1 {
        return Ok(());
    }
    Err(Failure::new(format!(
        "Several {plural} are named {name}. Give the id of one: {}.",
        text::one_of(ids)
    )))
}
