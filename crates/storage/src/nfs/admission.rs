//! Pod Security admission: the level that the pods need, and the namespace label that sets it.

use k8s_openapi::api::core::v1::Namespace;
use serde_json::json;
use slipway_kubernetes::{
    client::{Key, Object, Reader, Write},
    manage::{self, Plan, namespace::Namespaces},
};
use slipway_module::{Change, Failure, Step, View};

use super::Mode;

const ENFORCE: &str = "pod-security.kubernetes.io/enforce";
/// After a pod is rejected, the controller backs off for up to 17 minutes. Relabelling the
/// namespace does not trigger a retry, but changing this annotation on the Deployment does.
pub(super) const RETRIED_AT_LEVEL: &str = "slipway.infra/retried-at-level";

pub(super) struct Admission {
    key: Key,
    namespaces: Namespaces,
    mode: Mode,
}

impl Admission {
    pub(super) fn read(reader: &Reader, namespace: &str, mode: Mode) -> Result<Self, Failure> {
        let mut admission = Self { key: Key::global(namespace), namespaces: <_>::default(), mode };
        admission.namespaces.labels = enforcing(admission.needed_level());
        admission.namespaces.need(namespace, true);
        admission.namespaces.read(reader)?;
        Ok(admission)
    }

    /// The enforced level. `None` means that the cluster's default applies, which cannot be read.
    pub(super) fn level(&self) -> Option<&str> {
        self.namespace()?.label(ENFORCE)
    }

    /// Without the in-cluster server, the provisioner can run at the `restricted` level, as a
    /// non-root user.
    pub(super) fn is_restricted(&self) -> bool {
        self.mode == Mode::External && self.level() == Some("restricted")
    }

    /// The command that gives the namespace the label it needs.
    pub(super) fn advice(&self) -> String {
        format!(
            "kubectl label --overwrite namespace {} {ENFORCE}={}",
            self.key,
            self.needed_level(),
        )
    }

    /// Plans the namespace in a stage of its own.
    pub(super) fn plan(&self, plan: &mut Plan) {
        let too_strict =
            self.level().filter(|level| self.mode == Mode::InCluster && *level != "privileged");
        if let Some((namespace, level)) = self.namespace().zip(too_strict) {
            if manage::owns(&namespace.metadata, &["metadata", "labels", ENFORCE]) {
                let view =
                    |level| View::from_iter([("labels".to_owned(), enforcing(level).into())]);
                let (before, after) = (view(level), view(self.needed_level()));
                let write = Write::patch(namespace, json!({"metadata": after}));
                plan.push(Step::new(Change { subject: namespace.subject(), before, after }, write));
            } else {
                plan.refuse(format!(
                    "The namespace {} enforces Pod Security level {level}, and the NFS server must \
                     run privileged. Use external_server, or a new namespace. Or label this one: {}",
                    self.key,
                    self.advice(),
                ));
            }
        }
        self.namespaces.plan(plan);
    }

    fn namespace(&self) -> Option<&Namespace> {
        self.namespaces.found.get(&self.key)
    }

    fn needed_level(&self) -> &'static str {
        match self.mode {
            Mode::External => "baseline",
            Mode::InCluster => "privileged",
        }
    }
}

fn enforcing(level: &str) -> View {
    View::from_iter([(ENFORCE.to_owned(), level.into())])
}
