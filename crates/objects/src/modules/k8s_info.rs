use std::{marker::PhantomData, rc::Rc, time::Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_kubernetes::{
    client::{Cluster, Document, Filter, Reader, Submission},
    readiness::ClaimReadiness,
};
use slipway_module::{Changes, Failure, Module, Plan, Resource, Verdict, WaitPolicy, clock};

use crate::{
    display::HiddenFields,
    options::{ApiVersion, OtherConnection, Wait},
    selector,
    target::Target,
};

/// Read any Kubernetes objects
///
/// Takes the options of `kubernetes.core.k8s_info`, and returns the same results. A Secret is
/// returned with its values, so set `no_log` on a task that reads one.
///
/// With `wait`, the task first waits for at least one object to exist. If none does by
/// `wait_timeout`, it returns an empty list with a warning.
#[derive(Deserialize, JsonSchema)]
#[serde(bound = "")]
#[schemars(bound = "")]
pub(super) struct K8sInfo<C> {
    /// The kind. Its plural or a short name also works.
    kind: String,
    #[serde(flatten)]
    version: ApiVersion,
    /// Return only the object with this name. The selectors are then ignored.
    name: Option<String>,
    /// The namespace to search. If it is omitted, all are searched.
    namespace: Option<String>,
    /// Label selectors, which must all match, such as `app=shop` or `tier in (hot, warm)`.
    #[serde(default)]
    label_selectors: Vec<String>,
    /// Field selectors, which must all match, such as `status.phase=Running`.
    #[serde(default)]
    field_selectors: Vec<String>,
    #[serde(flatten)]
    hidden: HiddenFields,
    #[serde(flatten)]
    wait: Wait,
    #[serde(flatten)]
    connection: OtherConnection,
    #[serde(skip, default = "clock::now")]
    started: Instant,
    #[serde(skip)]
    claims: PhantomData<C>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// Whether the server has the kind.
    api_found: bool,
    /// The objects.
    resources: Vec<Value>,
    /// Why there are no objects, if the server does not have the kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    msg: Option<String>,
}

pub(super) struct Observed {
    /// `None` if the server does not have the kind.
    objects: Option<Vec<Rc<Document>>>,
    verdicts: Vec<Verdict>,
}

impl<C: ClaimReadiness> Module for K8sInfo<C> {
    const NAME: &'static str = "k8s_info";
    const EXAMPLES: &'static str = include_str!("k8s_info.yml");
    const RETURNS_ARGUMENTS: bool = true;

    fn check(&self) -> Result<(), Failure> {
        self.connection.check()
    }
}

impl<C: ClaimReadiness> Resource for K8sInfo<C> {
    type Api = Cluster;
    type Output = Output;
    type Observed = Observed;
    type Action = Submission;

    const WRITES: bool = false;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        reader.prefetch(|| {
            let target = self.target(reader).ok().filter(|it| it.is_served && it.is_named)?;
            reader.list_of::<Document>(target.kind, self.filter(&target)).ok()
        })?;
        let target = self.target(reader)?;
        if !target.is_served {
            return Ok(Observed { objects: None, verdicts: Vec::new() });
        }
        let filter = self.filter(&target);
        let objects: Vec<Rc<Document>> = if self.wait.wait || target.is_named {
            reader.list_of(target.kind, filter)?.shared().cloned().collect()
        } else {
            reader.list_once(target.kind, filter)?
        };
        let found: Vec<&Document> = objects.iter().map(Rc::as_ref).collect();
        let verdicts = if !self.wait.wait {
            Vec::new()
        } else if found.is_empty() {
            vec![self.none_yet(reader, &target)]
        } else {
            self.wait.assess(reader, &found, C::assess)?
        };
        Ok(Observed { objects: Some(objects), verdicts })
    }

    fn plan(&self, _: &Observed) -> Plan<Submission> {
        Plan::default()
    }

    fn assess(&self, observed: &Observed) -> Vec<Verdict> {
        observed.verdicts.clone()
    }

    fn report(&self, Observed { objects, .. }: &Observed, _: &Changes) -> Output {
        let shown = objects.iter().flatten().map(|object| {
            let mut json = object.to_json();
            self.hidden.remove_from(&mut json);
            json
        });
        let msg = objects.is_none().then(|| {
            format!("The server has no kind {} in {}.", self.kind, self.version.api_version)
        });
        Output { api_found: objects.is_some(), resources: shown.collect(), msg }
    }

    fn wait_policy(&self) -> WaitPolicy {
        WaitPolicy { until_usable: self.wait.wait, timeout: self.wait.timeout() }
    }
}

impl<C> K8sInfo<C> {
    fn target(&self, reader: &Reader) -> Result<Target, Failure> {
        let (name, namespace) = (self.name.as_deref(), self.namespace.as_deref());
        Target::one(reader, &self.version, &self.kind, name, namespace)
    }

    fn filter(&self, target: &Target) -> Filter {
        let selecting =
            |selectors: &[String]| selector::query(selectors).filter(|_| !target.is_named);
        Filter {
            namespace: target.key.namespace.clone(),
            name: target.is_named.then(|| target.key.name.clone()),
            fields: selecting(&self.field_selectors),
            labels: selecting(&self.label_selectors),
        }
    }

    fn none_yet(&self, reader: &Reader, target: &Target) -> Verdict {
        let what = if target.is_named {
            target.subject()
        } else {
            format!("matching {}", target.kind.name)
        };
        if clock::since(self.started) >= self.wait.timeout() {
            return Verdict::DoneWithWarning(format!("No {what} appeared within wait_timeout."));
        }
        reader.keep_observing();
        Verdict::Pending(format!("There is no {what} yet."))
    }
}
