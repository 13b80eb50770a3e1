//! A pod, with only the parts of its spec that are read. The code to decode a whole spec is large.

use k8s_openapi::api::core::v1::{self, PodStatus};
use serde::{Deserialize, de::IgnoredAny};

use super::{Kind, ObjectMeta};

#[derive(Debug, Deserialize)]
pub struct Pod {
    pub metadata: ObjectMeta,
    #[serde(default)]
    pub spec: PodSpec,
    pub status: Option<PodStatus>,
}

crate::typed_view!(Pod: Kind::of::<v1::Pod>().called("pod"));

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    pub node_name: Option<String>,
    pub containers: Vec<Container>,
    pub init_containers: Vec<Container>,
    pub volumes: Vec<Volume>,
}

#[derive(Debug, Deserialize)]
pub struct Container {
    pub name: String,
    pub image: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Volume {
    pub name: String,
    pub empty_dir: Option<IgnoredAny>,
}
