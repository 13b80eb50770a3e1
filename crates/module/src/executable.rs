//! The part of a module that a binary needs in order to run it.

use serde_json::Value;

use crate::{Failure, args::Invocation, journal::Journal};

/// Takes the arguments and their schema.
pub(crate) type Body = fn(Invocation, &Value, &mut Journal) -> Result<(), Failure>;

#[derive(Clone, Copy)]
pub struct Executable {
    pub(crate) name: &'static str,
    pub(crate) schema: &'static str,
    pub(crate) body: Body,
}

impl Executable {
    pub(crate) fn args_schema(&self) -> Value {
        serde_json::from_str(self.schema).expect("a generated schema is JSON")
    }

    /// Runs the module and returns its result for Ansible, even if it fails.
    pub(crate) fn run(&self, invocation: Invocation, schema: &Value) -> Value {
        let role = invocation.role.clone();
        let mut journal = Journal::default();
        journal.changes.are_shown = invocation.diff;
        let ending = (self.body)(invocation, schema, &mut journal).map_err(|failure| match role {
            Some(role) => with_variable_names(&failure, schema, &role),
            None => failure,
        });
        journal.into_result(ending)
    }
}

/// Adds the role's prefix to each line that starts with an option, so it names the role variable.
fn with_variable_names(failure: &Failure, schema: &Value, role: &str) -> Failure {
    let message = failure.to_string();
    let lines = message.lines().map(|line| match line.split_once([':', '.', '[']) {
        Some((word, _)) if schema["properties"].get(word).is_some() => format!("{role}_{line}"),
        _ => line.to_owned(),
    });
    Failure::new(lines.collect::<Vec<_>>().join("\n"))
}
