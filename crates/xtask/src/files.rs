//! The contents of every generated file, keyed by its path in the collection.

use std::collections::BTreeMap;

use anyhow::Result;
use slipway_module::{Program, Role};

use crate::{
    awx,
    formats::{json_file, schema_file, yaml_file},
    modules, roles,
};

pub(crate) fn all() -> Result<BTreeMap<String, String>> {
    let environment = yaml_file(&awx::execution_environment())?;
    let mut files = BTreeMap::from([
        ("meta/runtime.yml".to_owned(), yaml_file(&modules::runtime())?),
        ("crates/slipway/src/main.rs".to_owned(), modules::combined_binary()),
        ("galaxy/execution-environment.yml".to_owned(), environment),
    ]);
    for module @ Program { name, .. } in slipway::modules() {
        files.extend([
            (format!("plugins/modules/{name}.py"), modules::documentation(module)?),
            (format!("plugins/action/{name}.py"), modules::action(module)),
            (format!("crates/binaries/src/bin/{name}.rs"), modules::binary(module)),
            (format!("crates/slipway/schemas/{name}.json"), schema_file(&(module.args_schema)())),
        ]);
        if let Some(fragment) = modules::doc_fragment(module)? {
            files.insert(format!("plugins/doc_fragments/{}.py", module.group), fragment);
        }
    }
    for role @ Role { name, .. } in slipway::roles() {
        files.extend([
            (format!("roles/{name}/README.md"), roles::readme(role)),
            (format!("roles/{name}/meta/main.yml"), yaml_file(&roles::meta(role))?),
            (format!("roles/{name}/meta/argument_specs.yml"), yaml_file(&roles::spec(role))?),
            (format!("roles/{name}/defaults/main.yml"), yaml_file(&roles::defaults(role))?),
            (format!("roles/{name}/vars/main/options.yml"), yaml_file(&roles::options(role))?),
            (format!("galaxy/surveys/{name}.json"), json_file(&awx::survey(role))),
        ]);
    }
    Ok(files)
}
