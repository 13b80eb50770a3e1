//! Plans the kubeconfig file for a cluster.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_module::{Change, Failure, State, Verdict, View};

use crate::{
    Plan, Step,
    kubeconfig_file::{Contents, ExistingFile, FileChange, PRIVATE},
    magnum::{Cluster, Reader, Write},
};

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct KubeconfigOptions {
    /// The cluster, by name or id.
    cluster: String,
    /// The file to write, on the host that runs the task. Missing directories are created.
    #[schemars(extend("format" = "path", "x-aliases" = ["dest"]))]
    path: PathBuf,
    /// Whether the file should exist. Deleting it does not revoke its certificate.
    #[serde(default)]
    state: State,
}

pub(crate) struct ObservedKubeconfig {
    /// The path with symlinks resolved, so that a write does not replace a symlink.
    pub(crate) path: PathBuf,
    file: Option<ExistingFile>,
    cluster: Option<Cluster>,
    /// The cluster's CA certificate, once the cluster has an address with TLS.
    authority: Option<String>,
}

impl KubeconfigOptions {
    pub(crate) fn read(&self, reader: &Reader) -> Result<ObservedKubeconfig, Failure> {
        let path = self
            .path
            .canonicalize()
            .or_else(|_| std::path::absolute(&self.path))
            .unwrap_or(self.path.clone());
        let cluster = reader.cluster(self.cluster.trim())?;
        let has_tls = |cluster: &&Cluster| {
            cluster.api_address().is_some_and(|address| !address.starts_with("http://"))
        };
        let with_tls =
            cluster.as_ref().filter(has_tls).filter(|it| !it.status.is_deleting_or_deleted());
        let authority = with_tls.map(|cluster| reader.authority(cluster)).transpose()?;
        Ok(ObservedKubeconfig { file: ExistingFile::read(&path)?, path, cluster, authority })
    }

    pub(crate) fn plan(&self, observed: &ObservedKubeconfig) -> Plan {
        let mut plan = Plan::default();
        let planned = match self.state {
            State::Present => self.provide(observed, &mut plan),
            State::Absent => self.remove(observed, &mut plan),
        };
        planned.unwrap_or_else(|refusal| plan.refuse(refusal));
        plan
    }

    fn provide(&self, observed: &ObservedKubeconfig, plan: &mut Plan) -> Result<(), String> {
        let ObservedKubeconfig { path, file, authority, .. } = observed;
        let server = self.server(observed, plan)?;
        let trusted = authority_still_in_use(observed, server);
        if trusted.is_some() {
            plan.warn(format!(
                "Magnum has a new certificate authority for cluster {}, but its driver cannot \
                 rotate one, so the cluster would reject any new credentials. Keep {} safe: this \
                 task leaves it unchanged. Ask the cloud's operator to repair the cluster, and \
                 only then delete the file.",
                self.cluster.trim(),
                path.display(),
            ));
        }
        let fault = file.as_ref().map(|file| {
            file.fault(server, trusted.as_ref().or(authority.as_ref()).map(String::as_str))
        });
        let (change, keeps_a_copy) = match file.as_ref().zip(fault) {
            None => {
                (Change::creation(subject(observed), view("cluster", self.cluster.trim())), false)
            }
            Some((file, None)) => {
                let [before, after] =
                    [file.mode, PRIVATE].map(|mode| view("mode", &format!("{mode:04o}")));
                let change = Change { subject: subject(observed), before, after };
                plan.extend((file.mode != PRIVATE).then(|| {
                    Step::new(change, Write::Kubeconfig(FileChange::Protect(path.clone())))
                }));
                return Ok(());
            }
            Some((file, Some(_))) if file.cluster_count() > 1 => {
                return Err(format!(
                    "Cannot write {}: it holds other clusters, which would be lost. Give this \
                     cluster its own file, and list both in KUBECONFIG.",
                    path.display(),
                ));
            }
            Some((file, Some(fault))) => {
                let change = Change {
                    subject: subject(observed),
                    before: view("credentials", fault),
                    after: view("credentials", "valid"),
                };
                (change, !file.is_blank && !is_replaceable(file, observed))
            }
        };
        let cluster = observed.cluster.as_ref();
        let contents = Contents {
            id: cluster.map(|cluster| cluster.uuid.clone()).unwrap_or_default(),
            name: cluster.map(|cluster| cluster.name.clone()).unwrap_or_default(),
            server: server.to_owned(),
            authority: authority.clone(),
        };
        let write = FileChange::Issue { path: path.clone(), contents, keeps_a_copy };
        plan.push(step(change, write, observed, keeps_a_copy));
        Ok(())
    }

    /// The API server's address, or an empty string while the plan waits for one.
    fn server<'a>(
        &self,
        observed: &'a ObservedKubeconfig,
        plan: &mut Plan,
    ) -> Result<&'a str, String> {
        let Some(cluster) = &observed.cluster else {
            plan.needs(format!(
                "There is no cluster {}: create it, or correct cluster.",
                self.cluster.trim()
            ));
            return Ok("");
        };
        match cluster.api_address().filter(|_| !cluster.status.is_deleting_or_deleted()) {
            Some(address) => return Ok(address),
            None if cluster.status.is("CREATE_IN_PROGRESS") => {
                plan.hold_for([cluster.idle_verdict()]);
            }
            None => {
                return Err(format!(
                    "There is no API server to write a kubeconfig for. {}",
                    cluster.describe()
                ));
            }
        }
        Ok("")
    }

    fn remove(&self, observed: &ObservedKubeconfig, plan: &mut Plan) -> Result<(), String> {
        let Some(file) = &observed.file else { return Ok(()) };
        let (path, given) = (observed.path.display(), self.cluster.trim());
        let cluster = observed.cluster.as_ref();
        let belongs_to_cluster = file
            .was_written_for(cluster.map_or(given, |cluster| &cluster.uuid))
            || is_replaceable(file, observed);
        let has_its_name = file.mentions(cluster.map_or(given, |cluster| &cluster.name));
        if file.cluster_count() != 1 || !belongs_to_cluster && !has_its_name {
            return Err(format!(
                "Cannot delete {path}: it is not a kubeconfig of cluster {given} alone."
            ));
        }
        let trusts_its_authority = cluster.and_then(Cluster::api_address).is_some_and(|server| {
            file.authority_for(server).as_deref().map(str::trim)
                == observed.authority.as_deref().map(str::trim)
        });
        if !belongs_to_cluster && !trusts_its_authority && observed.authority.is_some() {
            plan.warn(format!("{path} is for another cluster of the same name, so it stays."));
            return Ok(());
        }
        // Once the cluster is deleted, its file cannot be distinguished from that of another
        // cluster with the same name. Keep a backup unless the file is known to be this cluster's.
        let write =
            FileChange::Remove { path: observed.path.clone(), keeps_a_copy: !belongs_to_cluster };
        plan.push(step(Change::deletion(subject(observed)), write, observed, !belongs_to_cluster));
        Ok(())
    }
}

/// Whether this cluster issued all the credentials in the file, so that it can issue them again.
fn is_replaceable(file: &ExistingFile, observed: &ObservedKubeconfig) -> bool {
    let is_ours = observed.cluster.as_ref().is_some_and(|it| file.was_written_for(&it.uuid));
    let authority = observed.authority.as_deref();
    (authority.is_some() || is_ours) && file.has_only_credentials_of(authority)
}

/// Returns the old CA if the cluster still uses it. Magnum stores a new CA before it learns that a
/// Cluster API driver cannot rotate one. The cluster keeps the old CA, so a file that is valid for
/// the old CA is the only remaining access.
fn authority_still_in_use(observed: &ObservedKubeconfig, server: &str) -> Option<String> {
    let (cluster, file) = observed.cluster.as_ref().zip(observed.file.as_ref())?;
    let trusted = file.authority_for(server)?;
    let is_superseded = observed.authority.as_ref().is_some_and(|now| now.trim() != trusted.trim());
    let is_only_access = is_superseded
        && cluster.driver.is_cluster_api == Some(true)
        && file.was_written_for(&cluster.uuid)
        && file.fault(server, Some(&trusted)).is_none();
    is_only_access.then_some(trusted)
}

fn step(
    change: Change,
    write: FileChange,
    observed: &ObservedKubeconfig,
    keeps_a_copy: bool,
) -> Step {
    let step = Step::new(change, Write::Kubeconfig(write));
    if !keeps_a_copy {
        return step;
    }
    step.with_consequence(Verdict::DoneWithWarning(format!(
        "{} has contents that this cluster cannot issue again. A copy is kept in the same \
         directory, with a name that ends in .old.",
        observed.path.display(),
    )))
}

fn subject(observed: &ObservedKubeconfig) -> String {
    format!("kubeconfig {}", observed.path.display())
}

fn view(field: &str, value: &str) -> View {
    View::from_iter([(field.to_owned(), value.into())])
}
