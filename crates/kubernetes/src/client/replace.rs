//! Deletes and recreates an object, which is the only way to change an immutable field.

use http::StatusCode;
use kube::core::params::{DeleteParams, Preconditions};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_http::Error;
use slipway_module::Failure;

use super::sender::{Outcome, Sender, Unfinished, Written, outcome};

/// This is stored in users' clusters: never change its fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replacement {
    pub old_uid: Option<String>,
    pub old: Value,
    pub new: Value,
    /// Labels and annotations that others set, as (map, key). Creating the object makes Slipway
    /// their field manager, so a later task would remove them unless they are disowned.
    pub carried_over: Vec<(String, String)>,
}

impl Sender<'_> {
    pub(super) async fn validate_by_dry_run(&self, manifest: &Value) -> Result<(), Outcome> {
        match self.create(manifest, true).await {
            // A conflict means valid: the server checks the name only after
            // validation and admission.
            Err(error) if !error.is(StatusCode::CONFLICT) => {
                Err(Outcome::Failed(Failure::new(format!("{error} The old one is untouched."))))
            }
            _ => Ok(()),
        }
    }

    pub(super) async fn replace(
        &self,
        old: &Preconditions,
        replacement: &Replacement,
    ) -> Result<Written, Unfinished> {
        let error = match self.delete(DeleteParams::background(), old).await {
            // If it is already gone, the run that deleted it may have died before creating it again.
            Err(error) if !error.is(StatusCode::NOT_FOUND) => error,
            _ => return self.recreate(replacement).await,
        };
        let why = error.to_string();
        match outcome(error) {
            Outcome::Applied => self.recreate(replacement).await,
            Outcome::FailedPartway(_) => Err(Unfinished(why)),
            nothing_written => Ok(Err(nothing_written)),
        }
    }

    pub(super) async fn recreate(&self, replacement: &Replacement) -> Result<Written, Unfinished> {
        let refusal = match self.restore(&replacement.new, replacement).await {
            Ok(stored) => return Ok(self.decoded(stored.to_string().as_bytes()).map(Some)),
            Err(error) if error.in_doubt || error.is_transient() => {
                return Err(Unfinished(error.to_string()));
            }
            Err(refusal) => refusal,
        };
        if let Err(error) = self.restore(&replacement.old, replacement).await {
            return Err(Unfinished(format!(
                "{refusal} The old one cannot be put back either. {error}"
            )));
        }
        Ok(Err(Outcome::FailedPartway(Failure::new(format!(
            "{refusal} The old one was put back."
        )))))
    }

    /// Creates the object, unless it already exists, and disowns the metadata that
    /// was carried over.
    async fn restore(&self, manifest: &Value, replacement: &Replacement) -> Result<Value, Error> {
        let reply = match self.create(manifest, false).await {
            Err(error) if error.is(StatusCode::CONFLICT) => self.read().await?,
            reply => reply?,
        };
        let stored: Value = serde_json::from_slice(&reply).unwrap_or_default();
        let Value::Object(metadata) = &stored["metadata"] else { return Ok(stored) };
        let mut managers = metadata.get("managedFields").cloned().unwrap_or_default();
        let ours = managers
            .as_array_mut()
            .into_iter()
            .flatten()
            .find(|it| it["manager"] == super::FIELD_MANAGER);
        let Some(ours) =
            ours.filter(|_| metadata["uid"].as_str() != replacement.old_uid.as_deref())
        else {
            return Ok(stored);
        };
        let disowned = replacement.carried_over.iter().filter_map(|(map, key)| {
            let owned = ours.pointer_mut(&format!("/fieldsV1/f:metadata/f:{map}"))?;
            owned.as_object_mut()?.shift_remove(&format!("f:{key}"))
        });
        if disowned.count() > 0 {
            self.patch(&json!({"metadata": {"managedFields": managers}})).await?;
        }
        Ok(stored)
    }
}
