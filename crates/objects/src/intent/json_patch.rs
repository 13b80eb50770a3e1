//! `k8s_json_patch`.

use std::rc::Rc;

use serde_json::{Map, Value, json};
use slipway_kubernetes::client::{Document, Object, PatchType, Reader, Submission, Verb};
use slipway_module::{Failure, text};

use super::{Decision, Intent, not_found};
use crate::target::Target;

pub(crate) struct JsonPatch<'a>(pub(crate) &'a [Map<String, Value>]);

impl Intent for JsonPatch<'_> {
    fn decide(&self, tag: usize, target: &Target, stored: Option<&Rc<Document>>) -> Decision {
        match stored {
            Some(stored) => Decision::Try(vec![self.submission(tag, stored, self.0.len())]),
            None => not_found(target),
        }
    }
}

impl JsonPatch<'_> {
    pub(crate) fn check(&self) -> Result<(), Failure> {
        let faults = self.0.iter().enumerate().filter_map(|(index, operation)| {
            let is_pointer = |name: &str| {
                let pointer = operation.get(name).and_then(Value::as_str);
                pointer.is_some_and(|it| it.is_empty() || it.starts_with('/'))
            };
            let fault = match operation.get("op").and_then(Value::as_str).unwrap_or_default() {
                _ if !is_pointer("path") => "give a path that starts with /",
                "add" | "replace" | "test" if !operation.contains_key("value") => "give a value",
                "copy" | "move" if !is_pointer("from") => "give from, as a path that starts with /",
                "add" | "copy" | "move" | "remove" | "replace" | "test" => return None,
                _ => "op must be add, remove, replace, move, copy or test",
            };
            Some(format!("patch[{index}]: {fault}."))
        });
        Failure::if_any(faults.collect())
    }

    /// The server does not say which operation it could not apply, so this searches for it with dry
    /// runs of the first few. `None` if the patch was refused for another reason.
    pub(crate) fn inapplicable(&self, reader: &Reader, stored: &Rc<Document>) -> Option<String> {
        if !stored.kind().honours_dry_run() {
            return None;
        }
        let applies = |count: &usize| {
            let answers =
                reader.dry_run(&[&self.submission(0, stored, *count)]).unwrap_or_default();
            !answers
                .iter()
                .any(|it| it.as_ref().is_err_and(|it| it.message.contains("error in our request")))
        };
        let index = (1..=self.0.len()).collect::<Vec<_>>().partition_point(applies);
        let operation = self.0.get(index)?;
        let (name, path) = (text::plain(&operation["op"]), text::plain(&operation["path"]));
        let cause =
            if name == "test" { "the value there is different" } else { "the path does not exist" };
        Some(format!("patch[{index}] ({name} {path}) does not apply, because {cause}"))
    }

    fn submission(&self, tag: usize, stored: &Rc<Document>, count: usize) -> Submission {
        Submission::to(tag, stored, Verb::Patch(PatchType::Json), json!(self.0[..count]))
    }
}
