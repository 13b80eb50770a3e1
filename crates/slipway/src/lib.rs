//! The lists of all modules and roles in the collection. `make generate` reads them.

use slipway_module::{Program, Role};

const FAMILIES: &[(&[Program], &[Role])] = &[
    (slipway_storage::MODULES, slipway_storage::ROLES),
    (&slipway_objects::modules::<slipway_storage::ClaimDiagnosis>(), &[]),
    (slipway_openshift::MODULES, slipway_openshift::ROLES),
    (slipway_openstack::MODULES, slipway_openstack::ROLES),
    (slipway_gcp::MODULES, slipway_gcp::ROLES),
    (slipway_powervs::MODULES, slipway_powervs::ROLES),
];

pub fn modules() -> impl Iterator<Item = &'static Program> + Clone {
    FAMILIES.iter().flat_map(|(modules, _)| *modules)
}

pub fn roles() -> impl Iterator<Item = &'static Role> {
    FAMILIES.iter().flat_map(|(_, roles)| *roles)
}

/// A module with its generated schema, for a binary's `main`.
#[macro_export]
macro_rules! executable {
    ($name:literal) => {
        $crate::module($name).executable(include_str!(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../slipway/schemas/",
            $name,
            ".json"
        )))
    };
}

/// Finds a module at compile time, so that its own binary does not link the other modules.
pub const fn module(name: &str) -> Program {
    let mut families = FAMILIES;
    while let [family, later_families @ ..] = families {
        let mut modules = family.0;
        while let [module, later_modules @ ..] = modules {
            if module.name.eq_ignore_ascii_case(name) {
                return *module;
            }
            modules = later_modules;
        }
        families = later_families;
    }
    panic!("there is no such module")
}
