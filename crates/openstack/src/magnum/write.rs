//! The writes that the Magnum modules' steps are made of.

use serde_json::{Value, json};
use slipway_module::{Action, Failure, Outcome};
use slipway_rest::{Error, Method, Pace, Request, StatusCode};

use super::{Magnum, Operation, Reader, create};
use crate::kubeconfig::{FileChange, Identity};

#[derive(Clone, Debug)]
pub(crate) enum Write {
    /// Takes effect before the reply.
    Now(Request),
    CreateTemplate {
        name: String,
        fields: Value,
    },
    /// Moves the old template aside, creates the new one, and moves the old back if that fails.
    ReplaceTemplate {
        id: String,
        name: String,
        retired_name: String,
        fields: Value,
    },
    CreateCluster {
        name: String,
        fields: Value,
    },
    /// Is carried out after the reply.
    Later(Box<Operation>),
    Kubeconfig(FileChange),
}

pub(crate) fn patch(action: String, path: &str, operations: Vec<Value>) -> Request {
    Request::new(action, Method::PATCH, format!("v1/{path}")).json(operations.into())
}

pub(crate) fn delete(action: String, path: &str) -> Request {
    Request::new(action, Method::DELETE, format!("v1/{path}"))
}

/// `Err` holds every outcome but success.
pub(super) type Written = Result<(), Outcome>;

impl Action<Magnum> for Write {
    fn apply(batch: &[Self], magnum: &mut Magnum) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        for write in batch {
            outcomes.push(write.send(&mut magnum.reader).err().unwrap_or(Outcome::Applied));
            if matches!(outcomes.last(), Some(Outcome::Failed(_) | Outcome::FailedPartway(_))) {
                break;
            }
        }
        magnum.pace = Pace::default();
        outcomes
    }
}

impl Write {
    fn send(&self, reader: &mut Reader) -> Written {
        match self {
            Self::Now(request) => now(reader, request),
            Self::CreateTemplate { name, fields } => create::template(reader, name, fields),
            Self::ReplaceTemplate { id, name, retired_name, fields } => {
                rename(reader, id, retired_name)?;
                create::template(reader, name, fields).map_err(|outcome| match outcome {
                    Outcome::Failed(failure) if rename(reader, id, name).is_err() => {
                        Outcome::FailedPartway(Failure::new(format!(
                            "{failure} The old template is left as {retired_name}."
                        )))
                    }
                    other => other,
                })
            }
            Self::CreateCluster { name, fields } => create::cluster(reader, name, fields),
            Self::Later(operation) => operation.send(reader),
            Self::Kubeconfig(change) => {
                let certify = |cluster: &str, identity: &Identity| {
                    let body = json!({"cluster_uuid": cluster, "csr": identity.signing_request});
                    let request =
                        Request::post("get a client certificate", "v1/certificates", body);
                    Ok(reader.certificate(&request.repeatable())?)
                };
                change.apply(certify).map_err(Outcome::Failed)
            }
        }
    }
}

pub(super) fn now(reader: &Reader, request: &Request) -> Written {
    reader.service.call(request).map(drop).map_err(outcome)
}

fn rename(reader: &Reader, id: &str, name: &str) -> Written {
    let operation = json!({"op": "replace", "path": "/name", "value": name});
    let action = format!("rename cluster template {id} to {name}");
    now(reader, &patch(action, &format!("clustertemplates/{id}"), vec![operation]))
}

pub(super) fn outcome(error: Error) -> Outcome {
    match (error.is(StatusCode::NOT_FOUND), error.in_doubt) {
        // What deleted it is most likely the earlier attempt, whose reply was lost.
        (true, true) => Outcome::Applied,
        (true, false) => Outcome::Raced,
        (false, _) => failure(error),
    }
}

pub(super) fn failure(error: Error) -> Outcome {
    if error.in_doubt {
        Outcome::FailedPartway(Failure::new(format!("{error} It is safe to run again.")))
    } else {
        Outcome::Failed(error.into())
    }
}
