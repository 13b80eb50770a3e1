//! The kinds of object that the modules know, so that no run needs discovery.

use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
    fmt,
    rc::Rc,
};

use k8s_openapi::{
    NamespaceResourceScope,
    api::{
        apps::v1::Deployment,
        certificates::v1::CertificateSigningRequest,
        core::v1::{
            Endpoints, Event, Namespace, Node, PersistentVolumeClaim, Pod, Service, ServiceAccount,
        },
        networking::v1::NetworkPolicy,
        rbac::v1::{ClusterRole, ClusterRoleBinding, Role, RoleBinding},
        storage::v1::{CSIDriver, CSINode, StorageClass},
    },
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    FIELD_MANAGER, Raw,
    extensions::{
        CalicoPolicy, CalicoPool, CiliumPolicy, ClusterOperator, ClusterVersion, IngressController,
        MachineConfig, MachineConfigPool, Proxy, Scheduler, VolumeSnapshot,
    },
};

pub(crate) trait Object:
    k8s_openapi::Metadata<Ty = ObjectMeta> + DeserializeOwned + 'static
{
    /// What messages call it.
    const NOUN: &'static str;
    /// Whether no controller acts on it, so that only its going can be waited for.
    const IS_INERT: bool = false;
    /// Whether its labels and annotations are ever looked at. They can be most of its size.
    const KEEPS_LABELS: bool = true;
    const KEEPS_ANNOTATIONS: bool = true;

    fn key(&self) -> Key {
        let ObjectMeta { namespace, name, .. } = self.metadata();
        Key { namespace: namespace.clone(), name: name.clone().unwrap_or_default() }
    }

    fn name(&self) -> &str {
        self.metadata().name.as_deref().unwrap_or_default()
    }

    /// `claim shop/uploads`.
    fn subject(&self) -> String {
        self.key().subject::<Self>()
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata().annotations.as_ref()?.get(key).map(String::as_str)
    }

    fn label(&self, key: &str) -> Option<&str> {
        self.metadata().labels.as_ref()?.get(key).map(String::as_str)
    }

    fn is_terminating(&self) -> bool {
        self.metadata().deletion_timestamp.is_some()
    }
}

macro_rules! objects {
    (inert: $is_inert:literal, $($kind:ty => $noun:literal,)+) => {
        $(impl Object for $kind {
            const NOUN: &'static str = $noun;
            const IS_INERT: bool = $is_inert;
        })+
    };
}

objects! {
    inert: false,
    Event => "event",
    Namespace => "namespace",
    PersistentVolumeClaim => "claim",
    Pod => "pod",
    StorageClass => "storage class",
    Raw<CertificateSigningRequest> => "certificate request",
    Raw<ClusterOperator> => "operator",
    Raw<ClusterVersion> => "cluster version",
    Raw<Deployment> => "deployment",
    Raw<MachineConfig> => "machine config",
    Raw<MachineConfigPool> => "machine config pool",
    Raw<Node> => "node",
}

objects! {
    inert: true,
    CSIDriver => "CSI driver",
    CSINode => "CSI node",
    Raw<CalicoPolicy> => "Calico network policy",
    Raw<CalicoPool> => "Calico IP pool",
    Raw<CiliumPolicy> => "Cilium network policy",
    Raw<ClusterRole> => "cluster role",
    Raw<ClusterRoleBinding> => "cluster role binding",
    Raw<Endpoints> => "endpoints",
    Raw<IngressController> => "ingress controller",
    Raw<NetworkPolicy> => "network policy",
    Raw<Proxy> => "proxy",
    Raw<Role> => "role",
    Raw<RoleBinding> => "role binding",
    Raw<Scheduler> => "scheduler",
    Raw<Service> => "service",
    Raw<ServiceAccount> => "service account",
    Raw<VolumeSnapshot> => "snapshot",
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    pub(crate) namespace: Option<String>,
    pub(crate) name: String,
}

impl Key {
    pub(crate) fn within(namespace: &str, name: &str) -> Self {
        Self { namespace: Some(namespace.to_owned()), name: name.to_owned() }
    }

    /// The key of an object that belongs to no namespace.
    pub(crate) fn global(name: &str) -> Self {
        Self { namespace: None, name: name.to_owned() }
    }

    pub(crate) fn subject<K: Object>(&self) -> String {
        format!("{} {self}", K::NOUN)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{namespace}/{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// The answer to a read. The default stands for one that was not made, or not permitted.
#[derive(Debug)]
pub(crate) struct Objects<K>(Option<BTreeMap<Key, Rc<K>>>);

impl<K> Default for Objects<K> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K> Objects<K> {
    pub(crate) fn is_known(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn get(&self, key: &Key) -> Option<&K> {
        self.0.as_ref()?.get(key).map(Rc::as_ref)
    }

    /// Whether the object is known not to exist.
    pub(crate) fn lacks(&self, key: &Key) -> bool {
        self.is_known() && self.get(key).is_none()
    }

    pub(crate) fn get_shared(&self, key: &Key) -> Option<Rc<K>> {
        self.0.as_ref()?.get(key).cloned()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &K> {
        self.shared().map(Rc::as_ref)
    }

    pub(crate) fn shared(&self) -> impl Iterator<Item = &Rc<K>> {
        self.0.iter().flat_map(BTreeMap::values)
    }
}

impl<K: Object> FromIterator<Rc<K>> for Objects<K> {
    fn from_iter<I: IntoIterator<Item = Rc<K>>>(objects: I) -> Self {
        Self(Some(objects.into_iter().map(|object| (object.key(), object)).collect()))
    }
}

/// An [`Object`] type as a value, so that requests and watches are compiled once for all kinds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Kind {
    /// Two types may share a plural: one kind in two forms, or kinds of two API groups.
    pub(super) id: TypeId,
    pub(super) noun: &'static str,
    pub(super) plural: &'static str,
    pub(super) is_namespaced: bool,
    pub(super) is_inert: bool,
    pub(super) is_terminating: fn(&dyn Any) -> bool,
    api_version: &'static str,
    pub(super) decode: fn(&[u8]) -> serde_json::Result<Decoded>,
}

pub(super) struct Decoded {
    pub(super) key: Key,
    pub(super) version: Option<String>,
    pub(super) has_finalizers: bool,
    pub(super) object: Rc<dyn Any>,
}

impl Kind {
    pub(super) fn of<K: Object>() -> Self {
        Self {
            id: TypeId::of::<K>(),
            noun: K::NOUN,
            plural: K::URL_PATH_SEGMENT,
            is_namespaced: TypeId::of::<K::Scope>() == TypeId::of::<NamespaceResourceScope>(),
            is_inert: K::IS_INERT,
            is_terminating: |object| object.downcast_ref().is_some_and(K::is_terminating),
            api_version: K::API_VERSION,
            decode: decode::<K>,
        }
    }

    pub(super) fn requests(&self, namespace: Option<&str>) -> kube::core::Request {
        let root = if self.api_version.contains('/') { "apis" } else { "api" };
        let scope = namespace.map(|name| format!("namespaces/{name}/")).unwrap_or_default();
        kube::core::Request::new(format!("/{root}/{}/{scope}{}", self.api_version, self.plural))
    }
}

fn decode<K: Object>(json: &[u8]) -> serde_json::Result<Decoded> {
    let mut object: K = serde_json::from_slice(json)?;
    let metadata = object.metadata_mut();
    // Other managers' entries are most of an object's size, and nothing here reads them.
    if let Some(entries) = &mut metadata.managed_fields {
        entries.retain(|entry| entry.manager.as_deref() == Some(FIELD_MANAGER));
        entries.shrink_to_fit();
        for fields in entries.iter_mut().filter_map(|entry| entry.fields_v1.as_mut()) {
            fields.0 = fields_of_interest(&fields.0);
        }
    }
    metadata.labels.take_if(|_| !K::KEEPS_LABELS);
    metadata.annotations.take_if(|_| !K::KEEPS_ANNOTATIONS);
    Ok(Decoded {
        version: metadata.resource_version.clone(),
        has_finalizers: metadata.finalizers.as_ref().is_some_and(|all| !all.is_empty()),
        key: object.key(),
        object: Rc::new(object),
    })
}

/// Of the fields that we own, those that are ever asked about.
fn fields_of_interest(owned: &Value) -> Value {
    const KEPT: [[&str; 2]; 4] = [
        ["f:metadata", "f:labels"],
        ["f:metadata", "f:annotations"],
        ["f:spec", "f:resources"],
        ["f:spec", "f:accessModes"],
    ];
    let mut kept = Value::Object(<_>::default());
    for [part, field] in KEPT {
        if let Some(fields) = owned[part].get(field) {
            kept[part][field] = fields.clone();
        }
    }
    kept
}
