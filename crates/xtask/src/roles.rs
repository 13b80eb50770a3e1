//! The files that are generated from a role's struct.

use serde_json::{Map, Value, json};
use slipway_module::{
    Role,
    schema::{Kind, Spec},
};

use crate::{AUTHOR, COLLECTION, OLDEST_ANSIBLE, describe, formats::markdown_file};

pub(crate) fn readme(Role { name, variables_schema, .. }: &Role) -> String {
    let about = Spec::new(&variables_schema()).paragraphs().join("\n\n");
    markdown_file(&format!(
        "# {COLLECTION}.{name}\n\n{about}\n\n\
         `ansible-doc --type role {COLLECTION}.{name}` lists its variables.\n"
    ))
}

pub(crate) fn meta(role: &Role) -> Value {
    json!({"galaxy_info": {
        "description": describe::heading(Spec::new(&(role.variables_schema)())).0,
        "author": AUTHOR,
        "license": env!("CARGO_PKG_LICENSE"),
        "min_ansible_version": OLDEST_ANSIBLE,
    }})
}

pub(crate) fn spec(role: &Role) -> Value {
    let schema = (role.variables_schema)();
    let (summary, description) = describe::heading(Spec::new(&schema));
    json!({"argument_specs": {"main": {
        "short_description": summary,
        "description": description,
        "options": with_role_prefix(role, describe::variables(Spec::new(&schema))),
    }}})
}

pub(crate) fn defaults(role: &Role) -> Value {
    let schema = (role.variables_schema)();
    let options = Spec::new(&schema).options();
    let defaults =
        options.filter_map(|(name, spec)| Some((name.to_owned(), spec.default()?.clone())));
    with_role_prefix(role, defaults.collect())
}

/// The variables that the role's tasks pass to its modules as `_role_options`.
pub(crate) fn options(Role { name: role, variables_schema, plan, .. }: &Role) -> Value {
    let schema = variables_schema();
    let variables = || Spec::new(&schema).options();
    let all: Vec<&str> = variables().map(|(name, _)| name).collect();
    let given = format!("query('ansible.builtin.varnames', '^{role}_({})$')", all.join("|"));
    let passed_on = variables().filter(|(_, spec)| !spec.is_role_only());
    let mut options = json!({
        format!("__{role}_options"): values_of(role, passed_on),
        format!("__{role}_given_values"): format!("{{{{ query('ansible.builtin.vars', *{given}) }}}}"),
    });
    if let Some(taken) = plan.map(|module| (module.args_schema)()) {
        let planned = variables().filter(|(it, _)| Spec::new(&taken).option_called(it).is_some());
        options[format!("__{role}_plan_options")] = values_of(role, planned);
    }
    // Only a role's own tasks can read a file on the controller.
    for (name, spec) in variables().filter(|(_, spec)| spec.kind() == Kind::Path) {
        if let Some(default) = spec.creation_default() {
            options[format!("__{role}_stock_{name}")] = default.clone();
        }
    }
    options
}

/// Tests by name whether each variable is set, because `default(omit)` would also omit a variable
/// that is set but fails to render.
fn values_of<'a>(role: &str, variables: impl Iterator<Item = (&'a str, Spec<'a>)>) -> Value {
    let value = |(name, spec): (&'a str, Spec<'a>)| {
        // Prefer `none`: with `omit`, an option of the same name in `module_defaults` would apply.
        // But ansible-core before 2.19 turns `none` into `""`, which some options treat as a value.
        let unset = if spec.is_role_only() && !spec.keeps_empty() { "none" } else { "omit" };
        let is_set = format!("query('ansible.builtin.varnames', '^{role}_{name}$')");
        (name, format!("{{{{ {role}_{name} if {is_set} else {unset} }}}}"))
    };
    variables.map(value).collect()
}

/// The role's variables that are connection options, under the option's name or an alias.
pub(crate) fn connection_keys(role: &Role) -> Vec<String> {
    let (variables, connection) = ((role.variables_schema)(), (role.connection_schema)());
    let options = Spec::new(&connection).options();
    let names = options.flat_map(|(name, option)| [name].into_iter().chain(option.aliases()));
    names.filter(|name| variables["properties"].get(name).is_some()).map(String::from).collect()
}

fn with_role_prefix(role: &Role, options: Map<String, Value>) -> Value {
    options.into_iter().map(|(name, value)| (format!("{}_{name}", role.name), value)).collect()
}
