//! The input that Ansible sends: one flat object with both the options and the `_ansible_*` keys.

use serde_json::{Map, Value};

use super::coerce;
use crate::limits::Meter;

#[derive(Debug, Default)]
pub(crate) struct Invocation {
    pub(crate) options: Value,
    /// The role whose variables these options come from, if any.
    pub(crate) role: Option<String>,
    pub(crate) check_mode: bool,
    pub(crate) diff: bool,
    pub(crate) no_log: bool,
    pub(crate) verbosity: u64,
}

impl Invocation {
    /// The error gives a position but never quotes the text, which may contain secrets.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let parsed = Meter::read(text).and_then(|()| serde_json::from_str(text)).map_err(|error| {
            if error.is_data() { error.to_string() } else { format!("they are not JSON: {error}") }
        });
        let Value::Object(all) = parsed? else {
            return Err("they are not a JSON object".to_owned());
        };
        // These keys differ between Ansible versions, so unknown ones are ignored.
        let (ansible, mut options): (Map<_, _>, Map<_, _>) =
            all.into_iter().partition(|(key, _)| key.starts_with("_ansible_"));
        let flag = |key: &str| match ansible.get(key) {
            None | Some(Value::Null) => Ok(false),
            Some(value) => coerce::boolean(value).ok_or(format!("{key} is not a boolean")),
        };
        Ok(Self {
            role: options.shift_remove("_role").as_ref().and_then(coerce::string),
            options: options.into(),
            check_mode: flag("_ansible_check_mode")?,
            diff: flag("_ansible_diff")?,
            no_log: flag("_ansible_no_log")?,
            verbosity: ansible.get("_ansible_verbosity").and_then(Value::as_u64).unwrap_or(0),
        })
    }
}
