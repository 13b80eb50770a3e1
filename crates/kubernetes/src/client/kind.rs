//! A kind of object as a run-time value, so that the client is compiled once for all kinds.

use k8s_openapi::{ClusterResourceScope, NamespaceResourceScope, Resource};

use super::Key;

/// Either a constant, which saves a discovery request, or [discovered](super::Reader::discover).
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    /// `storage.k8s.io/v1`, or `v1` for the core group.
    pub api_version: &'static str,
    /// `StorageClass`.
    pub name: &'static str,
    pub(super) plural: &'static str,
    /// The word for this kind in messages.
    pub(super) noun: &'static str,
    pub(super) is_namespaced: bool,
    pub(super) is_inert: bool,
}

impl Kind {
    pub const fn namespaced(
        api_version: &'static str,
        name: &'static str,
        plural: &'static str,
    ) -> Self {
        Self { api_version, name, plural, noun: name, is_namespaced: true, is_inert: false }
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

    /// The object's name in messages, such as `claim shop/uploads`.
    pub fn subject(&self, key: &Key) -> String {
        format!("{} {key}", self.noun)
    }

    pub(super) fn requests(&self, namespace: Option<&str>) -> kube::core::Request {
        let scope = namespace.map(|name| format!("namespaces/{name}/")).unwrap_or_default();
        kube::core::Request::new(format!("{}/{scope}{}", api_path(self.api_version), self.plural))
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
