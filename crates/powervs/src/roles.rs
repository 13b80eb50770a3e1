use slipway_module::{Program, Role};

use crate::{cloud::PowerVs, modules::ocp_powervs_plan::OcpPowerVsPlan, role::Variables};

pub const ROLES: &[Role] = &[Role::new::<Variables, PowerVs>("ocp_powervs")
    .planned_by(Program::resource::<OcpPowerVsPlan>())];
