use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, Resource, Verdict, WaitPolicy};

use crate::{
    Plan,
    magnum::{Magnum, Reader, Write},
    template::{ObservedTemplate, TemplateOptions, TemplateSummary},
    wait::Wait,
};

/// Manage a cluster template in OpenStack Magnum
///
/// Creates, changes and deletes one of the project's templates.
///
/// Once a cluster uses a template, Magnum allows changes only to `tags`, `hidden` and `public`. The
/// task refuses any other change and names the clusters, unless `replace` allows it to create a new
/// template.
///
/// The module accepts every option of `openstack.cloud.coe_cluster_template`.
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
    type Observed = ObservedTemplate;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<ObservedTemplate, Failure> {
        self.options.conceal_passwords();
        ObservedTemplate::read(reader, &self.options)
    }

    fn plan(&self, observed: &ObservedTemplate) -> Plan {
        self.options.plan(observed)
    }

    fn assess(&self, _: &ObservedTemplate) -> Vec<Verdict> {
        Vec::new()
    }

    fn report(&self, observed: &ObservedTemplate, _: &Changes) -> Output {
        Output { cluster_template: self.options.summary(observed) }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
