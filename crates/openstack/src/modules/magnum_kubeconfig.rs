use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_module::{Changes, Failure, Module, Resource, Verdict, WaitPolicy};

use crate::{
    Plan,
    kubeconfig::{KubeconfigOptions, ObservedKubeconfig},
    magnum::{Magnum, Reader, Write},
    wait::Wait,
};

/// Write a kubeconfig for a Magnum cluster
///
/// Generates a private key, gets an administrator's certificate for it from the cluster's
/// certificate authority, and writes a kubeconfig that only its owner can read. The key is never
/// returned.
///
/// An existing file is kept while its certificate is valid for the cluster and not close to expiry.
/// A file that also holds other clusters is never replaced. A file that holds any other credentials
/// is backed up before it is replaced.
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
    type Observed = ObservedKubeconfig;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<ObservedKubeconfig, Failure> {
        self.options.read(reader)
    }

    fn plan(&self, observed: &ObservedKubeconfig) -> Plan {
        self.options.plan(observed)
    }

    fn assess(&self, _: &ObservedKubeconfig) -> Vec<Verdict> {
        Vec::new()
    }

    fn report(&self, observed: &ObservedKubeconfig, _: &Changes) -> Output {
        Output { path: observed.path.display().to_string() }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
