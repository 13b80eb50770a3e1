//! What AWX needs to run the roles.

use serde_json::{Value, json};
use slipway_module::{
    Role,
    schema::{Kind, Spec},
};

use crate::{OLDEST_ANSIBLE, describe, formats::NOTICE, roles};

/// AWX tags every survey answer `!unsafe`. From this version on, Ansible guesses the type of such
/// text, and reads `0123` as 83.
const FIRST_ANSIBLE_TO_RETYPE_ANSWERS: &str = "2.19";
const MAX_ANSWER_LENGTH: u32 = 1_000_000;

pub(crate) fn execution_environment() -> Value {
    let tarball = format!("slipway-infra-{}.tar.gz", env!("CARGO_PKG_VERSION"));
    let core = format!("ansible-core>={OLDEST_ANSIBLE},<{FIRST_ANSIBLE_TO_RETYPE_ANSWERS}");
    json!({
        "version": 3,
        "images": {"base_image": {"name": "quay.io/centos/centos:stream9"}},
        "additional_build_files": [{"src": format!("../dist/{tarball}"), "dest": "collections"}],
        "dependencies": {
            "python_interpreter": {
                "package_system": "python3.12",
                "python_path": "/usr/bin/python3.12",
            },
            "ansible_core": {"package_pip": core},
            "ansible_runner": {"package_pip": "ansible-runner"},
            "system": ["openssh-clients"],
            "galaxy": {"collections": [{"name": format!("collections/{tarball}"), "type": "file"}]},
        },
    })
}

/// A survey has no connection questions. Those values come from an AWX credential, and whoever
/// launches the job must not be able to send that credential to another server.
pub(crate) fn survey(role: &Role) -> Value {
    let (schema, connection) = ((role.variables_schema)(), roles::connection_keys(role));
    let variables = Spec::new(&schema);
    let questions = variables
        .options()
        .filter(|(name, _)| connection.iter().all(|other| other != name))
        .map(|(name, spec)| question(role, name, spec, variables.requires(name)));
    json!({"description": NOTICE, "name": role.name, "spec": questions.collect::<Value>()})
}

/// An answer is an extra variable, so a blank one under the role variable's name
/// would override the inventory. Answers get a prefix instead, and
/// `playbooks/tasks/survey.yml` passes on non-blank ones.
fn question(role: &Role, name: &str, spec: Spec<'_>, is_required: bool) -> Value {
    let (answer_type, choices) = match spec.kind() {
        Kind::Bool => ("multiplechoice", vec!["true", "false"]),
        Kind::Str if spec.choices().next().is_some() => {
            ("multiplechoice", spec.choices().collect())
        }
        _ if spec.holds_secret() => ("password", vec![]),
        Kind::Str | Kind::Path => ("text", vec![]),
        Kind::Int => ("integer", vec![]),
        Kind::Float => ("float", vec![]),
        Kind::List | Kind::Dict | Kind::Raw => ("textarea", vec![]),
    };
    let mut help = spec.paragraphs();
    let is_structured = matches!(spec.kind(), Kind::List | Kind::Dict | Kind::Raw);
    help.extend(is_structured.then(|| "Give it as YAML or JSON.".to_owned()));
    help.extend(spec.default().map(|default| format!("The role's default is {default}.")));
    help.extend(describe::creation_default(spec));
    json!({
        "question_name": name,
        "question_description": help.join(" "),
        "variable": format!("survey_{}_{name}", role.name),
        "type": answer_type,
        "required": is_required,
        "choices": choices,
        "default": "",
        "min": 0,
        "max": MAX_ANSWER_LENGTH,
    })
}
