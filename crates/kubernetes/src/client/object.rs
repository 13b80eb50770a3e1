//! The Rust types that a Kubernetes object can be decoded into.

use k8s_openapi::{
    api::{
        core::v1::{ConfigMap, Event, Namespace, PersistentVolumeClaim},
        storage::v1::{CSIDriver, CSINode, StorageClass},
    },
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};

use super::{Key, Kind};

/// A decoded object: either [`Dynamic`](super::Dynamic), or a struct with the fields that are used.
pub trait Object: Sized + 'static {
    /// Whether to keep the labels and annotations in memory. They can be most of an object's size.
    const KEEPS_LABELS: bool = true;
    const KEEPS_ANNOTATIONS: bool = true;

    fn decode(kind: Kind, json: &[u8]) -> serde_json::Result<Self>;
    fn kind(&self) -> Kind;
    fn metadata(&self) -> &ObjectMeta;
    fn metadata_mut(&mut self) -> &mut ObjectMeta;

    fn key(&self) -> Key {
        let ObjectMeta { namespace, name, .. } = self.metadata();
        Key { namespace: namespace.clone(), name: name.clone().unwrap_or_default() }
    }

    fn name(&self) -> &str {
        self.metadata().name.as_deref().unwrap_or_default()
    }

    fn uid(&self) -> &str {
        self.metadata().uid.as_deref().unwrap_or_default()
    }

    /// The object's name in messages, such as `claim shop/uploads`.
    fn subject(&self) -> String {
        self.kind().subject(&self.key())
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

/// An object type that represents exactly one kind.
pub trait Typed: Object {
    const KIND: Kind;
}

impl Key {
    pub fn subject<K: Typed>(&self) -> String {
        K::KIND.subject(self)
    }
}

/// Implements `Object` and `Typed` for a struct that has a `metadata` field.
#[macro_export]
macro_rules! typed_view {
    ($view:ty: $kind:expr $(, $setting:ident = $value:literal)*) => {
        impl $crate::client::Typed for $view {
            const KIND: $crate::client::Kind = $kind;
        }

        impl $crate::client::Object for $view {
            $(const $setting: bool = $value;)*

            fn decode(_: $crate::client::Kind, json: &[u8]) -> serde_json::Result<Self> {
                serde_json::from_slice(json)
            }

            fn kind(&self) -> $crate::client::Kind {
                <Self as $crate::client::Typed>::KIND
            }

            fn metadata(&self) -> &$crate::client::ObjectMeta {
                &self.metadata
            }

            fn metadata_mut(&mut self) -> &mut $crate::client::ObjectMeta {
                &mut self.metadata
            }
        }
    };
}

typed_view!(ConfigMap: Kind::of::<Self>());
typed_view!(CSIDriver: Kind::of::<Self>().called("CSI driver").inert());
typed_view!(CSINode: Kind::of::<Self>().called("CSI node").inert());
typed_view!(Event: Kind::of::<Self>().called("event"));
typed_view!(Namespace: Kind::of::<Self>().called("namespace"));
typed_view!(PersistentVolumeClaim: Kind::of::<Self>().called("claim"));
typed_view!(StorageClass: Kind::of::<Self>().called("storage class"));
