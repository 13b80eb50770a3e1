use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_kubernetes::{
    client::{
        Cluster, Document, Filter, Key, Kind, LogOptions, Object, Objects, Pod, Reader, Typed,
    },
    json::items,
    readiness::selector_of,
};
use slipway_module::{Failure, Module, Query, schema::rules, text};

use crate::{
    options::{ApiVersion, OtherConnection},
    selector,
    target::Target,
};

/// Read the log of a pod
///
/// Takes the options of `kubernetes.core.k8s_log`, and returns the same results. If several pods
/// match, the first by name is read. The log is returned as it is, with any secrets in it.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = rules::at_most_one_of(&["container", "all_containers"]))]
pub(super) struct K8sLog {
    /// The kind that `name` refers to. For a kind that has no log of its own, its selector chooses the pod.
    #[serde(default = "pod")]
    kind: String,
    #[serde(flatten)]
    version: ApiVersion,
    /// The object's name. Give this or `label_selectors`.
    name: Option<String>,
    /// The object's namespace.
    namespace: String,
    /// Label selectors that choose the pod.
    #[serde(default)]
    label_selectors: Vec<String>,
    /// The container to read, if the pod has several.
    container: Option<String>,
    /// Read every container except the init containers, one after another.
    all_containers: Option<bool>,
    /// Read the log from before the container's last restart.
    #[serde(default)]
    previous: bool,
    /// Read only what was logged in this many seconds before now. 0 means no limit.
    since_seconds: Option<u32>,
    /// Read only this many lines from the end. 0 means no limit.
    tail_lines: Option<u32>,
    #[serde(flatten)]
    connection: OtherConnection,
}

fn pod() -> String {
    Pod::KIND.name.to_owned()
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The log. Bytes that are not UTF-8 are replaced.
    log: String,
    /// The log, split at each newline.
    log_lines: Vec<String>,
}

impl Module for K8sLog {
    const NAME: &'static str = "k8s_log";
    const EXAMPLES: &'static str = include_str!("k8s_log.yml");
    const RETURNS_ARGUMENTS: bool = true;

    fn check(&self) -> Result<(), Failure> {
        let is_unclear = self.name.is_some() != self.label_selectors.is_empty();
        let unclear =
            is_unclear.then(|| Failure::new("Give exactly one of name and label_selectors."));
        Failure::if_any(unclear.into_iter().chain(self.connection.check().err()).collect())
    }
}

impl Query for K8sLog {
    type Api = Cluster;
    type Output = Output;

    fn observe(&self, reader: &Reader) -> Result<Output, Failure> {
        let (kind, key) = self.source(reader)?;
        let mut containers = vec![self.container.clone()];
        if self.all_containers == Some(true) && kind.id() == Pod::KIND.id() {
            let stored = existing(reader, kind, &key)?;
            let names = items(&stored["spec"]["containers"])
                .iter()
                .map(|it| Some(text::plain(&it["name"])));
            containers = names.collect();
            // As in the pod's status, which is the order that kubernetes.core uses.
            containers.sort();
        }
        let logs = containers.iter().map(|container| {
            let options = LogOptions {
                container: container.as_deref(),
                previous: self.previous,
                since_seconds: self.since_seconds.filter(|it| *it > 0),
                tail_lines: self.tail_lines.filter(|it| *it > 0),
            };
            reader.log(kind, &key, options)
        });
        let log: String = logs.collect::<Result<_, _>>()?;
        Ok(Output { log_lines: log.split('\n').map(str::to_owned).collect(), log })
    }
}

impl K8sLog {
    /// The object that has the log: a pod, or one like OpenShift's Build.
    fn source(&self, reader: &Reader) -> Result<(Kind, Key), Failure> {
        let target = Target::one(
            reader,
            &self.version,
            &self.kind,
            self.name.as_deref(),
            Some(&self.namespace),
        )?;
        if !target.is_served {
            return Err(Failure::new(target.why_unserved()));
        }
        let namespace = target.key.namespace.clone().ok_or_else(|| {
            Failure::new(format!("The {} is in no namespace, so it has no pods.", target.subject()))
        })?;
        let labels = match selector::query(&self.label_selectors) {
            Some(labels) => labels,
            None if target.kind.has_log => return Ok((target.kind, target.key)),
            None => selector_of(&existing(reader, target.kind, &target.key)?).ok_or_else(|| {
                Failure::new(format!(
                    "The {} has no selector for pods. Name a pod instead.",
                    target.subject()
                ))
            })?,
        };
        let filter = Filter {
            namespace: Some(namespace.clone()),
            labels: Some(labels.clone()),
            ..Filter::default()
        };
        let pods: Objects<Document> = reader.list_of(Pod::KIND, filter)?;
        let first = pods.iter().next().map(|pod| (Pod::KIND, pod.key()));
        first.ok_or_else(|| {
            Failure::new(format!("No pod in namespace {namespace} matches {labels}."))
        })
    }
}

fn existing(reader: &Reader, kind: Kind, key: &Key) -> Result<Value, Failure> {
    let found: Objects<Document> = reader.get_all_of(kind, [key])?;
    let missing = || Failure::new(format!("The {} does not exist.", kind.subject(key)));
    found.get(key).map(Document::to_json).ok_or_else(missing)
}
