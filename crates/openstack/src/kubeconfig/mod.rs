//! A kubeconfig file for a cluster.

mod credentials;
mod file;
mod write;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{Change, Failure, State, View};

pub(crate) use self::{credentials::Identity, write::FileChange};
use self::{
    file::{Existing, PRIVATE},
    write::Contents,
};
use crate::{
    Plan, Step,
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
        let with_tls = cluster.as_ref().filter(has_tls).filter(|_| self.state == State::Present);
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
        let fault = file.as_ref().map(|file| file.fault(server, authority.as_deref()));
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
                (change, !file.is_blank && !self.is_its(file, found))
            }
        };
        if keeps_a_copy {
            plan.warn(format!(
                "{} is not this cluster's kubeconfig. A copy is kept beside it, ending in .old.",
                path.display()
            ));
        }
        let cluster = found.cluster.as_ref();
        let contents = Contents {
            id: cluster.map(|cluster| cluster.uuid.clone()).unwrap_or_default(),
            name: cluster.map(|cluster| cluster.name.clone()).unwrap_or_default(),
            server: server.to_owned(),
            authority: authority.clone(),
        };
        plan.push(Step::new(
            change,
            Write::Kubeconfig(FileChange::Issue { path: path.clone(), contents, keeps_a_copy }),
        ));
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
                    cluster.trouble()
                ));
            }
        }
        Ok("")
    }

    fn remove(&self, found: &Found, plan: &mut Plan) -> Result<(), String> {
        let Some(file) = &found.file else { return Ok(()) };
        if file.cluster_count() != 1 || !self.is_its(file, found) {
            let (path, cluster) = (found.path.display(), self.cluster.trim());
            return Err(format!(
                "Cannot delete {path}: it is not a kubeconfig of cluster {cluster} alone."
            ));
        }
        plan.push(Step::new(
            Change::deletion(subject(found)),
            Write::Kubeconfig(FileChange::Remove(found.path.clone())),
        ));
        Ok(())
    }

    fn is_its(&self, file: &Existing, found: &Found) -> bool {
        file.is_for(self.cluster.trim())
            || found.cluster.as_ref().is_some_and(|cluster| file.is_for(&cluster.name))
    }
}

fn subject(found: &Found) -> String {
    format!("kubeconfig {}", found.path.display())
}

fn view(field: &str, value: &str) -> View {
    View::from_iter([(field.to_owned(), value.into())])
}
