//! What a role's struct says of it.

use serde_json::{Map, Value, json};
use slipway_module::{Role, schema::Spec};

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
        "options": behind_name(role, describe::variables(Spec::new(&schema))),
    }}})
}

pub(crate) fn defaults(role: &Role) -> Value {
    let schema = (role.variables_schema)();
    let options = Spec::new(&schema).options();
    let defaults =
        options.filter_map(|(name, spec)| Some((name.to_owned(), spec.default()?.clone())));
    behind_name(role, defaults.collect())
}

/// What the role's tasks pass to its modules as `_role_options`.
pub(crate) fn options(whole @ Role { name: role, variables_schema, .. }: &Role) -> Value {
    let schema = variables_schema();
    let passed_on = Spec::new(&schema).options().filter(|(_, spec)| !spec.is_role_only());
    // By name, since `default(omit)` would also omit a variable that is set and fails to render.
    let options = passed_on.map(|(name, _)| {
        (name, format!("{{{{ {role}_{name} if query('ansible.builtin.varnames', '^{role}_{name}$') else omit }}}}"))
    });
    let all: Vec<&str> = Spec::new(&schema).options().map(|(name, _)| name).collect();
    let given = format!("query('ansible.builtin.varnames', '^{role}_({})$')", all.join("|"));
    let mut variables = json!({
        format!("__{role}_options"): options.collect::<Value>(),
        format!("__{role}_given_values"): format!("{{{{ query('ansible.builtin.vars', *{given}) }}}}"),
        format!("__{role}_connection_keys"): connection_keys(whole),
    });
    // A user's dictionary replaces the default one, which the role needs in order to merge them.
    for (name, spec) in Spec::new(&schema).options() {
        if let Some(Value::Object(default)) = spec.default()
            && !default.is_empty()
        {
            variables[format!("__{role}_stock_{name}")] = json!(default);
        }
    }
    variables
}

/// The variables that are a connection option, under its name or an alias.
pub(crate) fn connection_keys(role: &Role) -> Vec<String> {
    let (variables, connection) = ((role.variables_schema)(), (role.connection_schema)());
    let options = Spec::new(&connection).options();
    let names = options.flat_map(|(name, option)| [name].into_iter().chain(option.aliases()));
    names.filter(|name| variables["properties"].get(name).is_some()).map(String::from).collect()
}

fn behind_name(role: &Role, options: Map<String, Value>) -> Value {
    options.into_iter().map(|(name, value)| (format!("{}_{name}", role.name), value)).collect()
}
