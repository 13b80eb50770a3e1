//! Deleting an object and creating it anew, so that no interruption loses it.
//!
//! Between the two, the only record of the object is a backup: a sibling that holds the whole
//! replacement in an annotation. It also keeps two runs from replacing at once.

use std::time::Duration;

use http::StatusCode;
use kube::core::params::{GetParams, Preconditions};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_module::{Failure, Outcome};
use tokio::time::{Instant, sleep};

use super::{
    error::Error,
    object::{Key, Object},
    write::{Sender, Written, outcome},
};

/// These are in users' clusters: never change them, or the fields of [`Replacement`].
const BACKUP_PREFIX: &str = "slipway-backup.";
const RECORD: &str = "slipway.infra/replacement";

/// A backup that lasts this long belongs to a run that has died.
const TAKEOVER_TIME: Duration = Duration::from_secs(3);
const POLL_GAP: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Replacement {
    pub(crate) old_uid: Option<String>,
    pub(crate) old: Value,
    pub(crate) new: Value,
    /// Other people's labels and annotations, by map and key. Creating the object makes them ours,
    /// and a later task would remove them.
    pub(crate) carried_over: Vec<(String, String)>,
}

impl Replacement {
    pub(crate) fn backup_key(key: &Key) -> Key {
        let name = format!("{BACKUP_PREFIX}{:.230}", key.name);
        Key { name: name.trim_end_matches(['-', '.']).to_owned(), ..key.clone() }
    }

    /// What a backup holds.
    pub(crate) fn held_by(backup: &impl Object) -> Option<Self> {
        serde_json::from_str(backup.annotation(RECORD)?).ok()
    }

    /// It is the new object but for its name, so that it passes the same admission policies.
    fn backup(&self, key: &Key) -> Value {
        let mut backup = self.new.clone();
        backup["metadata"] = json!({
            "name": key.name,
            "labels": self.new["metadata"]["labels"],
            "annotations": {RECORD: json!(self).to_string()},
        });
        backup
    }
}

impl Sender<'_> {
    pub(super) async fn replace(&self, old: &Preconditions, replacement: &Replacement) -> Written {
        let untouched = |error: Error| {
            let failure = Failure::new(format!("{error} The old one is untouched."));
            if error.in_doubt { Outcome::FailedPartway(failure) } else { Outcome::Failed(failure) }
        };
        // The server finds the name taken only after validation and admission have passed.
        if let Err(error) = self.create(&replacement.new, true).await
            && !error.is(StatusCode::CONFLICT)
        {
            return Err(untouched(Error { in_doubt: false, ..error }));
        }
        let key = Replacement::backup_key(self.key);
        match self.about(&key).create(&replacement.backup(&key), false).await {
            Err(error) if error.is(StatusCode::CONFLICT) && !error.in_doubt => {
                return Err(Outcome::Raced);
            }
            Err(error) if !error.is(StatusCode::CONFLICT) => return Err(untouched(error)),
            _ => {}
        }
        match self.delete(old).await.map_err(outcome) {
            Ok(_) | Err(Outcome::Applied) => self.finish(replacement).await,
            Err(partway @ Outcome::FailedPartway(_)) => Err(partway),
            Err(nothing_written) => self.drop_backup().await.and(Err(nothing_written)),
        }
    }

    /// Takes over from the run that made a backup, unless that is still at work.
    pub(super) async fn resume(
        &self,
        backup_uid: Option<&str>,
        replacement: &Replacement,
    ) -> Written {
        let key = Replacement::backup_key(self.key);
        let started = Instant::now();
        while started.elapsed() < TAKEOVER_TIME {
            sleep(POLL_GAP).await;
            if self.about(&key).read().await.map_err(outcome)?["metadata"]["uid"].as_str()
                != backup_uid
            {
                return Err(Outcome::Raced);
            }
        }
        self.finish(replacement).await
    }

    async fn finish(&self, replacement: &Replacement) -> Written {
        let unfinished = |why: String| {
            Outcome::FailedPartway(Failure::new(format!(
                "{why} Run again to finish replacing it: both versions are kept in {}.",
                Replacement::backup_key(self.key),
            )))
        };
        let restored = self.restore(&replacement.new, replacement).await;
        if let Err(refusal) = &restored {
            if refusal.in_doubt || refusal.cause.is_transient() {
                return Err(unfinished(refusal.to_string()));
            }
            let put_back = self.restore(&replacement.old, replacement).await;
            put_back.map_err(|error| {
                unfinished(format!("{refusal} Nor can the old one be put back. {error}"))
            })?;
        }
        self.drop_backup().await?;
        let stored = restored.map_err(|refusal| {
            Outcome::FailedPartway(Failure::new(format!("{refusal} The old one was put back.")))
        })?;
        self.decoded(stored.to_string().as_bytes()).map(Some)
    }

    /// Leaves an object that is there already as it is.
    async fn restore(&self, manifest: &Value, replacement: &Replacement) -> Result<Value, Error> {
        let stored = match self.create(manifest, false).await {
            Err(error) if error.is(StatusCode::CONFLICT) => self.read().await?,
            reply => serde_json::from_slice(&reply?).unwrap_or_default(),
        };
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

    async fn drop_backup(&self) -> Result<(), Outcome> {
        let key = Replacement::backup_key(self.key);
        match self.about(&key).delete(&Preconditions::default()).await {
            Err(error) if !error.is(StatusCode::NOT_FOUND) => {
                Err(Outcome::FailedPartway(error.into()))
            }
            _ => Ok(()),
        }
    }

    async fn read(&self) -> Result<Value, Error> {
        let request = self.requests().get(&self.key.name, &GetParams::default());
        let reply = self.transport.send(&self.action("read"), request).await?;
        Ok(serde_json::from_slice(&reply).unwrap_or_default())
    }

    fn about<'a>(&'a self, key: &'a Key) -> Sender<'a> {
        Sender { key, ..*self }
    }
}
