use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, Resource, Verdict, WaitPolicy};

use crate::{
    Plan,
    kubeconfig::{Found, KubeconfigOptions},
    magnum::{Magnum, Reader, Write},
    wait::Wait,
};

/// Write a kubeconfig for a Magnum cluster
///
/// Makes a key, has the cluster's authority certify it as an administrator's, and writes a
/// kubeconfig that only its owner can read. The key is never returned.
///
/// The file is kept while its certificate is valid for the cluster and not near its end. A file
/// that holds other clusters too is never replaced, and one with any other credentials is copied
/// first.
#[derive(Deserialize, JsonSchema)]
pub(super) struct MagnumKubeconfig {
    #[serde(flatten)]
    options: KubeconfigOptions,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The file's absolute path.
    path: String,
}

impl Module for MagnumKubeconfig {
    const NAME: &'static str = "magnum_kubeconfig";
    const EXAMPLES: &'static str = include_str!("magnum_kubeconfig.yml");
}

impl Resource for MagnumKubeconfig {
    type Api = Magnum;
    type Output = Output;
    type Observed = Found;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Found, Failure> {
        self.options.read(reader)
    }

    fn plan(&self, found: &Found) -> Plan {
        self.options.plan(found)
    }

    fn assess(&self, _: &Found) -> Vec<Verdict> {
        Vec::new()
    }

    fn report(&self, found: &Found, _: &Changes) -> Output {
        Output { path: found.path.display().to_string() }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
