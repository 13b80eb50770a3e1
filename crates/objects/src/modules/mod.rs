//! Each module's options and results. Their doc comments are the modules' documentation.

mod k8s;
mod k8s_drain;
mod k8s_info;
mod k8s_json_patch;
mod k8s_log;
mod k8s_scale;

use slipway_kubernetes::readiness::ClaimReadiness;
use slipway_module::Program;

/// The caller supplies the rule for claims, because crates of modules do not depend on each other.
pub const fn modules<C: ClaimReadiness>() -> [Program; 6] {
    [
        Program::resource::<k8s::K8s<C>>(),
        Program::resource::<k8s_drain::K8sDrain>(),
        Program::resource::<k8s_info::K8sInfo<C>>(),
        Program::resource::<k8s_json_patch::K8sJsonPatch<C>>(),
        Program::query::<k8s_log::K8sLog>(),
        Program::resource::<k8s_scale::K8sScale<C>>(),
    ]
}
