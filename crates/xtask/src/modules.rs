//! The modules' documentation, actions and groups.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};
use slipway::MODULES;
use slipway_module::{Program, schema::Spec};

use crate::{
    AUTHOR, COLLECTION, OLDEST_ANSIBLE, describe,
    formats::{python_file, yaml},
};

pub(crate) fn runtime() -> Value {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for module in MODULES {
        groups.entry(module.group).or_default().push(module.name);
    }
    json!({"requires_ansible": format!(">={OLDEST_ANSIBLE}"), "action_groups": groups})
}

pub(crate) fn documentation(module: &Program) -> Result<String> {
    let (args, output) = ((module.args_schema)(), (module.output_schema)());
    let (summary, description) = describe::heading(Spec::new(&args));
    let documentation = json!({
        "module": module.name,
        "short_description": summary,
        "description": description,
        "author": [format!("{AUTHOR} (!UNKNOWN)")],
        "options": describe::options(Spec::new(&args)),
        "attributes": attributes(module),
    });
    let sections = [
        ("DOCUMENTATION", yaml(&documentation)?),
        ("EXAMPLES", module.examples.to_owned()),
        ("RETURN", yaml(&describe::results(Spec::new(&output)).into())?),
    ];
    let sections = sections.map(|(name, text)| format!("{name} = r\"\"\"\n{text}\"\"\"\n"));
    Ok(python_file(&sections.join("\n")))
}

fn attributes(module: &Program) -> Value {
    let group = format!("{COLLECTION}.{}", module.group);
    json!({
        "check_mode": {
            "description": "Predicts the result, and writes nothing.",
            "support": "full",
        },
        "diff_mode": {
            "description": "Shows the options whose values change.",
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
    let files = |constant: &str, several: bool| {
        let options = Spec::new(&schema).options();
        let names: Vec<String> = options
            .filter(|(_, spec)| spec.names_several_files() == Some(several))
            .flat_map(|(name, spec)| [name].into_iter().chain(spec.aliases()))
            .map(|name| format!("        \"{name}\",\n"))
            .collect();
        // As ruff formats a tuple.
        match names.as_slice() {
            [] => String::new(),
            [only] => format!("    {constant} = ({})\n", only.trim()),
            _ => format!("    {constant} = (\n{}    )\n", names.concat()),
        }
    };
    python_file(&format!(
        "from ..plugin_utils.binary_action import BinaryAction\n\n\n\
         class ActionModule(BinaryAction):\n    MODULE = \"{}\"\n{}{}",
        module.name,
        files("FILE_OPTIONS", false),
        files("FILE_LIST_OPTIONS", true),
    ))
}
