//! A kubeconfig file for a cluster.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{Change, Failure, State, Verdict, View};

use crate::{
    Plan, Step,
    kubeconfig_file::{Contents, Existing, FileChange, PRIVATE},
    magnum::{Cluster, Reader, Write},
};

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct KubeconfigOptions {
    /// The cluster, by name or id.
    cluster: String,
    /// The file to write, on the host that runs the task. Missing folders are created.
    #[schemars(extend("format" = "path", "x-aliases" = ["dest"]))]
    path: PathBuf,
    /// Whether the file should exist. Deleting it does not revoke its certificate.
    #[serde(default)]
    state: State,
}

pub(crate) struct Found {
    /// With any link followed, so that the link stays one.
    pub(crate) path: PathBuf,
    file: Option<Existing>,
    cluster: Option<Cluster>,
    /// The cluster's, once it has an address with TLS.
    authority: Option<String>,
}

impl KubeconfigOptions {
    pub(crate) fn read(&self, reader: &Reader) -> Result<Found, Failure> {
        let path = self
            .path
            .canonicalize()
            .or_else(|_| std::path::absolute(&self.path))
            .unwrap_or(self.path.clone());
        let cluster = reader.cluster(self.cluster.trim())?;
        let has_tls = |cluster: &&Cluster| {
            cluster.api_address().is_some_and(|address| !address.starts_with("http://"))
        };
        let with_tls = cluster.as_ref().filter(has_tls).filter(|it| !it.status.is_going());
        let authority = with_tls.map(|cluster| reader.authority(cluster)).transpose()?;
        Ok(Found { file: Existing::read(&path)?, path, cluster, authority })
    }

    pub(crate) fn plan(&self, found: &Found) -> Plan {
        let mut plan = Plan::default();
        let planned = match self.state {
            State::Present => self.provide(found, &mut plan),
            State::Absent => self.remove(found, &mut plan),
        };
        planned.unwrap_or_else(|refusal| plan.refuse(refusal));
        plan
    }

    fn provide(&self, found: &Found, plan: &mut Plan) -> Result<(), String> {
        let Found { path, file, authority, .. } = found;
        let server = self.server(found, plan)?;
        let trusted = authority_still_in_use(found, server);
        if trusted.is_some() {
            plan.warn(format!(
                "Magnum has a new certificate authority for cluster {}, but its driver cannot \
                 rotate one, so the cluster would reject any new credentials. Keep {} safe: it \
                 stays as it is. Ask the cloud's operator to repair the cluster, and only then delete the file.",
                self.cluster.trim(),
                path.display(),
            ));
        }
        let fault = file.as_ref().map(|file| {
            file.fault(server, trusted.as_ref().or(authority.as_ref()).map(String::as_str))
        });
        let (change, keeps_a_copy) = match file.as_ref().zip(fault) {
            None => (Change::creation(subject(found), view("cluster", self.cluster.trim())), false),
            Some((file, None)) => {
                let [before, after] =
                    [file.mode, PRIVATE].map(|mode| view("mode", &format!("{mode:04o}")));
                let change = Change { subject: subject(found), before, after };
                plan.extend((file.mode != PRIVATE).then(|| {
                    Step::new(change, Write::Kubeconfig(FileChange::Protect(path.clone())))
                }));
                return Ok(());
            }
            Some((file, Some(_))) if file.cluster_count() > 1 => {
                return Err(format!(
                    "Cannot write {}: it holds other clusters, which would be lost. Give this one a \
                     file of its own, and list both in KUBECONFIG.",
                    path.display(),
                ));
            }
            Some((file, Some(fault))) => {
                let change = Change {
                    subject: subject(found),
                    before: view("credentials", fault),
                    after: view("credentials", "valid"),
                };
                (change, !file.is_blank && !is_replaceable(file, found))
            }
        };
        let cluster = found.cluster.as_ref();
        let contents = Contents {
            id: cluster.map(|cluster| cluster.uuid.clone()).unwrap_or_default(),
            name: cluster.map(|cluster| cluster.name.clone()).unwrap_or_default(),
            server: server.to_owned(),
            authority: authority.clone(),
        };
        let write = FileChange::Issue { path: path.clone(), contents, keeps_a_copy };
        plan.push(step(change, write, found, keeps_a_copy));
        Ok(())
    }

    /// The API server's address, or nothing while the plan waits for one.
    fn server<'a>(&self, found: &'a Found, plan: &mut Plan) -> Result<&'a str, String> {
        let Some(cluster) = &found.cluster else {
            plan.needs(format!(
                "There is no cluster {}: create it, or correct cluster.",
                self.cluster.trim()
            ));
            return Ok("");
        };
        match cluster.api_address().filter(|_| !cluster.status.is_going()) {
            Some(address) => return Ok(address),
            None if cluster.status.is("CREATE_IN_PROGRESS") => plan.hold_for([cluster.idleness()]),
            None => {
                return Err(format!(
                    "There is no API server to write a kubeconfig for. {}",
                    cluster.describe()
                ));
            }
        }
        Ok("")
    }

    fn remove(&self, found: &Found, plan: &mut Plan) -> Result<(), String> {
        let Some(file) = &found.file else { return Ok(()) };
        let (path, given) = (found.path.display(), self.cluster.trim());
        let cluster = found.cluster.as_ref();
        let is_its = file.was_written_for(cluster.map_or(given, |cluster| &cluster.uuid))
            || is_replaceable(file, found);
        let has_its_name = file.mentions(cluster.map_or(given, |cluster| &cluster.name));
        if file.cluster_count() != 1 || !is_its && !has_its_name {
            return Err(format!(
                "Cannot delete {path}: it is not a kubeconfig of cluster {given} alone."
            ));
        }
        let trusts_its_authority = cluster.and_then(Cluster::api_address).is_some_and(|server| {
            file.authority_for(server).as_deref().map(str::trim)
                == found.authority.as_deref().map(str::trim)
        });
        if !is_its && !trusts_its_authority && found.authority.is_some() {
            plan.warn(format!("{path} is for another cluster of the same name, so it stays."));
            return Ok(());
        }
        // Once the cluster has gone, nothing tells its file from that of a namesake.
        let write = FileChange::Remove { path: found.path.clone(), keeps_a_copy: !is_its };
        plan.push(step(Change::deletion(subject(found)), write, found, !is_its));
        Ok(())
    }
}

/// Whether all the credentials in the file are the cluster's, and so can be had again.
fn is_replaceable(file: &Existing, found: &Found) -> bool {
    let is_ours = found.cluster.as_ref().is_some_and(|it| file.was_written_for(&it.uuid));
    let authority = found.authority.as_deref();
    (authority.is_some() || is_ours) && file.has_only_credentials_of(authority)
}

/// Magnum stores a new authority before it learns that a Cluster API driver cannot rotate one. The
/// cluster goes on with the old, so a file that is valid for that is the last way in.
fn authority_still_in_use(found: &Found, server: &str) -> Option<String> {
    let (cluster, file) = found.cluster.as_ref().zip(found.file.as_ref())?;
    let trusted = file.authority_for(server)?;
    let is_superseded = found.authority.as_ref().is_some_and(|now| now.trim() != trusted.trim());
    let is_last_way_in = is_superseded
        && cluster.driver.is_cluster_api == Some(true)
        && file.was_written_for(&cluster.uuid)
        && file.fault(server, Some(&trusted)).is_none();
    is_last_way_in.then_some(trusted)
}

fn step(change: Change, write: FileChange, found: &Found, keeps_a_copy: bool) -> Step {
    let step = Step::new(change, Write::Kubeconfig(write));
    if !keeps_a_copy {
        return step;
    }
    step.with_consequence(Verdict::DoneWithWarning(format!(
        "{} holds what this cluster cannot issue again. A copy is kept beside it, ending in .old.",
        found.path.display(),
    )))
}

fn subject(found: &Found) -> String {
    format!("kubeconfig {}", found.path.display())
}

fn view(field: &str, value: &str) -> View {
    View::from_iter([(field.to_owned(), value.into())])
}
