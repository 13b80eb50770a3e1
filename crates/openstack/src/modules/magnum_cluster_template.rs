use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, Resource, Verdict, WaitPolicy};

use crate::{
    Plan,
    magnum::{Magnum, Reader, Write},
    template::{Found, TemplateOptions, TemplateSummary},
    wait::Wait,
};

/// Manage a cluster template in OpenStack Magnum
///
/// Creates, changes and deletes one of the project's templates.
///
/// Once a cluster uses a template, Magnum lets only `tags`, `hidden` and `public` change. Any other
/// change is then refused, naming the clusters, unless `replace` permits a new template.
///
/// It takes every option of `openstack.cloud.coe_cluster_template`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct MagnumClusterTemplate {
    #[serde(flatten)]
    options: TemplateOptions,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The template. Null with `state: absent`.
    cluster_template: Option<TemplateSummary>,
}

impl Module for MagnumClusterTemplate {
    const NAME: &'static str = "magnum_cluster_template";
    const EXAMPLES: &'static str = include_str!("magnum_cluster_template.yml");
}

impl Resource for MagnumClusterTemplate {
    type Api = Magnum;
    type Output = Output;
    type Observed = Found;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Found, Failure> {
        self.options.conceal_passwords();
        Found::read(reader, &self.options)
    }

    fn plan(&self, found: &Found) -> Plan {
        self.options.plan(found)
    }

    fn assess(&self, _: &Found) -> Vec<Verdict> {
        Vec::new()
    }

    fn report(&self, found: &Found, _: &Changes) -> Output {
        Output { cluster_template: self.options.summary(found) }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
