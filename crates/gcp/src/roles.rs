use slipway_module::{Program, Role};

use crate::{google::Google, modules::gke_multitenant_plan::GkeMultitenantPlan, role::Variables};

pub const ROLES: &[Role] = &[Role::new::<Variables, Google>("gke_multitenant")
    .planned_by(Program::query::<GkeMultitenantPlan>())];
