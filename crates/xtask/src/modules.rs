//! The modules' documentation, actions and groups.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};
use slipway_module::{Program, schema::Spec};

use crate::{
    AUTHOR, COLLECTION, OLDEST_ANSIBLE, describe,
    formats::{python_file, rust_file, yaml},
};

pub(crate) fn runtime() -> Value {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for module in slipway::modules() {
        groups.entry(module.group).or_default().push(module.name);
    }
    json!({"requires_ansible": format!(">={OLDEST_ANSIBLE}"), "action_groups": groups})
}

pub(crate) fn documentation(module: &Program) -> Result<String> {
    let (args, output) = ((module.args_schema)(), (module.output_schema)());
    let connection = (module.connection_schema)();
    let own = without(&args, &connection);
    let (summary, description) = describe::heading(Spec::new(&own));
    let mut options = describe::options(Spec::new(&args));
    options.retain(|name, _| !own["properties"][name].is_null());
    let mut documentation = json!({
        "module": module.name,
        "short_description": summary,
        "description": description,
        "author": [format!("{AUTHOR} (!UNKNOWN)")],
        "options": options,
        "attributes": attributes(module),
    });
    if Spec::new(&connection).has_options() {
        documentation["extends_documentation_fragment"] =
            json!([format!("{COLLECTION}.{}", module.group)]);
    }
    let sections = [
        ("DOCUMENTATION", yaml(&documentation)?),
        ("EXAMPLES", module.examples.to_owned()),
        ("RETURN", yaml(&describe::results(Spec::new(&output)).into())?),
    ];
    let sections = sections.map(|(name, text)| format!("{name} = r\"\"\"\n{text}\"\"\"\n"));
    Ok(python_file(&sections.join("\n")))
}

/// Removes the options and rules that the module inherits unchanged from its connection.
fn without(args: &Value, connection: &Value) -> Value {
    let mut own = args.clone();
    if let Some(options) = own["properties"].as_object_mut() {
        options.retain(|name, option| connection["properties"][name] != *option);
    }
    let shared = connection["allOf"].as_array().map_or(&[][..], Vec::as_slice);
    if let Some(Value::Array(rules)) = own.get_mut("allOf") {
        rules.retain(|rule| !shared.contains(rule));
    }
    own
}

/// The connection options of the module's group, if it has any. Their rules become notes.
pub(crate) fn doc_fragment(module: &Program) -> Result<Option<String>> {
    let schema = (module.connection_schema)();
    let spec = Spec::new(&schema);
    if !spec.has_options() {
        return Ok(None);
    }
    let mut fragment = json!({"options": describe::options(spec)});
    if spec.rules().next().is_some() {
        fragment["notes"] = spec.rules().collect();
    }
    let text = yaml(&fragment)?;
    Ok(Some(python_file(&format!(
        "\nclass ModuleDocFragment:\n    DOCUMENTATION = r\"\"\"\n{text}\"\"\"\n"
    ))))
}

pub(crate) fn binary(module: &Program) -> String {
    rust_file(&format!(
        "const MODULE: slipway_module::Executable = slipway::executable!(\"{}\");\n\n\
         fn main() -> std::process::ExitCode {{\n    slipway_broker::serve_or(|| MODULE.main())\n}}\n",
        module.name,
    ))
}

pub(crate) fn combined_binary() -> String {
    let modules = slipway::modules().map(|it| format!("    slipway::executable!({:?}),", it.name));
    rust_file(&format!(
        "const MODULES: &[slipway_module::Executable] = &[\n{}\n];\n\n\
         fn main() -> std::process::ExitCode {{\n    \
         slipway_broker::serve_or(|| slipway_module::dispatch(MODULES))\n}}\n",
        modules.collect::<Vec<_>>().join("\n"),
    ))
}

fn attributes(module: &Program) -> Value {
    let group = format!("{COLLECTION}.{}", module.group);
    json!({
        "check_mode": {
            "description": "Predicts the result, and writes nothing.",
            "support": "full",
        },
        "diff_mode": {
            "description": "Shows the values that change.",
            "support": if module.writes { "full" } else { "none" },
        },
        "async": {"description": "Can run with the C(async) keyword.", "support": "full"},
        "action_group": {
            "description": format!("Takes the defaults of C(group/{group}) in C(module_defaults)."),
            "support": "full",
            "membership": [group],
        },
    })
}

pub(crate) fn action(module: &Program) -> String {
    let schema = (module.args_schema)();
    let tuple = |constant: &str, is_member: fn(&Spec<'_>) -> bool| {
        let options = Spec::new(&schema).options();
        let names: Vec<String> = options
            .filter(|(_, spec)| is_member(spec))
            .flat_map(|(name, spec)| [name].into_iter().chain(spec.aliases()))
            .map(|name| format!("        \"{name}\",\n"))
            .collect();
        // Matches how ruff formats a tuple.
        match names.as_slice() {
            [] => String::new(),
            [only] => format!("    {constant} = ({})\n", only.trim()),
            _ => format!("    {constant} = (\n{}    )\n", names.concat()),
        }
    };
    python_file(&format!(
        "from ..plugin_utils.binary_action import BinaryAction\n\n\n\
         class ActionModule(BinaryAction):\n    MODULE = \"{}\"\n{}{}{}",
        module.name,
        tuple("FILE_OPTIONS", |it| it.names_several_files() == Some(false)),
        tuple("FILE_LIST_OPTIONS", |it| it.names_several_files() == Some(true)),
        tuple("TEMPLATE_OPTIONS", |it| it.names_templates()),
    ))
}
