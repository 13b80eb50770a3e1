//! Magnum's objects. Each keeps its raw JSON, from which settings and results are read.

use serde::Deserialize;
use serde_json::Value;

use super::{Driver, Status};
use crate::labels::Labels;

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Template {
    pub(crate) uuid: String,
    pub(crate) name: String,
    pub(crate) project_id: Option<String>,
    #[serde(flatten)]
    pub(crate) fields: Value,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Cluster {
    pub(crate) uuid: String,
    pub(crate) name: String,
    pub(crate) project_id: Option<String>,
    #[serde(rename = "cluster_template_id")]
    pub(crate) template_id: String,
    #[serde(default)]
    pub(crate) status: Status,
    #[serde(flatten)]
    pub(crate) fields: Value,
    /// Empty until the groups are read.
    #[serde(skip)]
    pub(crate) groups: Vec<Group>,
    /// `None` until the template is read.
    #[serde(skip)]
    pub(crate) template: Option<Template>,
    #[serde(skip, default = "Driver::unknown")]
    pub(crate) driver: &'static Driver,
}

/// A node group. A group that comes from a list has only a few fields.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Group {
    pub(crate) uuid: String,
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) status: Status,
    #[serde(flatten)]
    pub(crate) fields: Value,
}

impl Template {
    pub(crate) fn text(&self, field: &str) -> Option<&str> {
        self.fields[field].as_str().filter(|text| !text.is_empty())
    }

    pub(crate) fn labels(&self) -> Labels {
        labels(&self.fields)
    }
}

impl Cluster {
    pub(crate) fn subject(&self) -> String {
        format!("cluster {}", self.name)
    }

    pub(crate) fn subject_of(&self, group: &Group) -> String {
        format!("node group {}/{}", self.name, group.name)
    }

    pub(crate) fn path_of(&self, group: &Group) -> String {
        format!("clusters/{}/nodegroups/{}", self.uuid, group.uuid)
    }

    /// Sets the cluster's template, and infers the driver from that or else from the stack id.
    pub(super) fn identify(&mut self, templates: &[Template]) {
        self.template = templates.iter().find(|it| it.uuid == self.template_id).cloned();
        let named = self.template.as_ref().and_then(Driver::of_template);
        let driver = named.unwrap_or(Driver::of_stack(self.stack_id().unwrap_or_default()));
        self.driver = driver.in_cloud_with(templates);
    }

    /// The driver's own id for the cluster. API version 1.13 renames the field to `cluster_id`.
    pub(crate) fn stack_id(&self) -> Option<&str> {
        self.fields["stack_id"].as_str().or(self.fields["cluster_id"].as_str())
    }

    /// capi-helm reports `https://:0` until the API server has an address.
    pub(crate) fn api_address(&self) -> Option<&str> {
        self.fields["api_address"].as_str().filter(|it| !it.is_empty() && !it.contains("//:"))
    }

    /// The image of the cluster's template, which is the default for a new group.
    pub(crate) fn image(&self) -> Option<&str> {
        self.template.as_ref()?.text("image_id")
    }

    pub(crate) fn labels(&self) -> Labels {
        labels(&self.fields)
    }

    pub(crate) fn labels_in_effect(&self) -> Labels {
        let beneath = self.template.as_ref().filter(|_| self.driver.reads_template_labels);
        self.labels().over(beneath.map(Template::labels).unwrap_or_default())
    }

    /// A cluster that is older than its template must have been upgraded to it.
    pub(crate) fn is_older_than_its_template(&self) -> bool {
        let template = self.template.as_ref().and_then(|template| template.text("created_at"));
        self.fields["created_at"].as_str().zip(template).is_some_and(|(own, its)| own < its)
    }

    /// The default worker group. The cluster's own `node_count` is the sum of all worker groups.
    pub(crate) fn default_workers(&self) -> Option<&Group> {
        self.groups.iter().find(|group| group.is_default() && !group.is_masters())
    }

    pub(crate) fn masters(&self) -> Option<&Group> {
        self.groups.iter().find(|group| group.is_masters())
    }

    pub(crate) fn group(&self, name_or_id: &str) -> Option<&Group> {
        self.groups.iter().find(|group| group.name == name_or_id || group.uuid == name_or_id)
    }
}

impl Group {
    pub(crate) fn is_default(&self) -> bool {
        self.fields["is_default"] == true
    }

    pub(crate) fn is_masters(&self) -> bool {
        self.fields["role"] == "master"
    }

    pub(crate) fn image(&self) -> Option<&str> {
        self.fields["image_id"].as_str()
    }

    pub(crate) fn node_count(&self) -> u32 {
        u32::deserialize(&self.fields["node_count"]).unwrap_or_default()
    }

    pub(crate) fn shrinks_to(&self, count: Option<u32>) -> bool {
        count.is_some_and(|count| count < self.node_count())
    }
}

fn labels(fields: &Value) -> Labels {
    Labels::deserialize(&fields["labels"]).unwrap_or_default()
}
