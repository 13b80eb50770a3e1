//! A kind of object as a run-time value, so that the client is compiled once for all kinds.

use k8s_openapi::{ClusterResourceScope, NamespaceResourceScope, Resource};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Key;

/// Some kinds, such as roles, allow `?`, `#` and spaces in a name.
const ESCAPED_IN_NAMES: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');

/// Either a constant, which saves a discovery request, or [discovered](super::Reader::discover).
#[derive(Clone, Copy, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts about a kind")]
pub struct Kind {
    /// `storage.k8s.io/v1`, or `v1` for the core group.
    pub api_version: &'static str,
    /// `StorageClass`.
    pub name: &'static str,
    pub(super) plural: &'static str,
    /// The word for this kind in messages.
    pub(super) noun: &'static str,
    pub is_namespaced: bool,
    pub(super) is_inert: bool,
    /// A request, such as a TokenReview, that can be created but never read.
    pub is_create_only: bool,
    /// Whether discovery lists these subresources. They are false for a constant.
    pub has_status: bool,
    pub has_log: bool,
    pub has_scale: bool,
}

impl Kind {
    pub const fn namespaced(
        api_version: &'static str,
        name: &'static str,
        plural: &'static str,
    ) -> Self {
        Self {
            api_version,
            name,
            plural,
            noun: name,
            is_namespaced: true,
            is_inert: false,
            is_create_only: false,
            has_status: false,
            has_log: false,
            has_scale: false,
        }
    }

    pub const fn cluster_wide(
        api_version: &'static str,
        name: &'static str,
        plural: &'static str,
    ) -> Self {
        Self { is_namespaced: false, ..Self::namespaced(api_version, name, plural) }
    }

    /// A kind that is built into Kubernetes.
    pub const fn of<K: Resource<Scope: Scope>>() -> Self {
        let kind = Self::namespaced(K::API_VERSION, K::KIND, K::URL_PATH_SEGMENT);
        Self { is_namespaced: K::Scope::IS_NAMESPACED, ..kind }
    }

    pub const fn called(self, noun: &'static str) -> Self {
        Self { noun, ..self }
    }

    /// Marks a kind that no controller changes. A wait watches such an object only
    /// during its deletion.
    pub const fn inert(self) -> Self {
        Self { is_inert: true, ..self }
    }

    /// Empty for the core group.
    pub fn group(&self) -> &'static str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// The group and the name, which identify a kind in every version.
    pub fn id(&self) -> (&'static str, &'static str) {
        (self.group(), self.name)
    }

    /// Whether the kind's group belongs to other software than Kubernetes itself.
    pub fn is_third_party(&self) -> bool {
        self.group().contains('.') && !self.group().ends_with(".k8s.io")
    }

    /// Some of OpenShift's own API servers carry out a request although it is marked as a dry run.
    pub fn honours_dry_run(&self) -> bool {
        let group = self.group().strip_suffix(".openshift.io");
        !self.is_create_only && !matches!(group, Some("authorization" | "image" | "project"))
    }

    /// The object's name in messages, such as `claim shop/uploads`.
    pub fn subject(&self, key: &Key) -> String {
        format!("{} {key}", self.noun)
    }

    pub(super) fn requests(&self, namespace: Option<&str>) -> kube::core::Request {
        kube::core::Request::new(self.collection_path(namespace))
    }

    pub(super) fn collection_path(&self, namespace: Option<&str>) -> String {
        let scope = namespace.map(|name| format!("namespaces/{name}/")).unwrap_or_default();
        format!("{}/{scope}{}", api_path(self.api_version), self.plural)
    }

    pub(super) fn path(&self, key: &Key) -> String {
        let name = utf8_percent_encode(&key.name, ESCAPED_IN_NAMES);
        format!("{}/{name}", self.collection_path(key.namespace.as_deref()))
    }
}

pub(super) fn api_path(api_version: &str) -> String {
    let root = if api_version.contains('/') { "apis" } else { "api" };
    format!("/{root}/{api_version}")
}

pub trait Scope {
    const IS_NAMESPACED: bool;
}

impl Scope for NamespaceResourceScope {
    const IS_NAMESPACED: bool = true;
}

impl Scope for ClusterResourceScope {
    const IS_NAMESPACED: bool = false;
}
