//! Each module's options and results. Their doc comments are the modules' documentation.

mod ocp_powervs_plan;
mod powervs_instance;
mod powervs_network;
mod powervs_network_interface;
mod powervs_ssh_key;
mod powervs_volume;
mod powervs_workspace_info;

use slipway_module::Program;

pub const OCP_POWERVS_PLAN: Program = Program::resource::<ocp_powervs_plan::OcpPowerVsPlan>();
pub const POWERVS_INSTANCE: Program = Program::resource::<powervs_instance::PowerVsInstance>();
pub const POWERVS_NETWORK: Program = Program::resource::<powervs_network::PowerVsNetwork>();
pub const POWERVS_NETWORK_INTERFACE: Program =
    Program::resource::<powervs_network_interface::PowerVsNetworkInterface>();
pub const POWERVS_SSH_KEY: Program = Program::resource::<powervs_ssh_key::PowerVsSshKey>();
pub const POWERVS_VOLUME: Program = Program::resource::<powervs_volume::PowerVsVolume>();
pub const POWERVS_WORKSPACE_INFO: Program =
    Program::query::<powervs_workspace_info::PowerVsWorkspaceInfo>();

/// Makes a module of a struct that has a `wait`, and whose entries are each a name and its
/// [`Managed`](crate::manage::Managed) options.
macro_rules! managed_by_name {
    ($module:ident, $name:literal, entries: |$of:ident| $entries:expr,
     report: |$task:ident, $snapshot:ident, $changes:ident| $report:expr) => {
        const _: () = {
            use slipway_module::{Changes, Failure, Module, Patience, Resource, Verdict};
            use $crate::{
                Plan,
                cloud::{PowerVs, Reader, Snapshot, Write},
                manage::{self, Managed},
            };

            fn entries($of: &$module) -> impl IntoIterator<Item = (&str, &impl Managed)> {
                $entries
            }

            impl Module for $module {
                const NAME: &'static str = $name;
                const EXAMPLES: &'static str = include_str!(concat!($name, ".yml"));
            }

            impl Resource for $module {
                type Api = PowerVs;
                type Output = Output;
                type Observed = Snapshot;
                type Action = Write;

                fn observe(&self, reader: &Reader) -> Result<Snapshot, Failure> {
                    manage::observe(entries(self), reader)
                }

                fn plan(&self, snapshot: &Snapshot) -> Plan {
                    manage::plan(entries(self), snapshot)
                }

                fn assess(&self, snapshot: &Snapshot) -> Vec<Verdict> {
                    manage::assess(entries(self), snapshot)
                }

                fn report(&self, $snapshot: &Snapshot, $changes: &Changes) -> Output {
                    let $task = self;
                    $report
                }

                fn patience(&self) -> Patience {
                    self.wait.into()
                }
            }
        };
    };
}
use managed_by_name;
