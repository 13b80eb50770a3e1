mod ocp_bastion_plan;
mod ocp_install_plan;

use slipway_module::Program;

pub const OCP_BASTION_PLAN: Program = Program::query::<ocp_bastion_plan::OcpBastionPlan>();
pub const OCP_INSTALL_PLAN: Program = Program::query::<ocp_install_plan::OcpInstallPlan>();
