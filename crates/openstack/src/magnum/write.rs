//! The writes that the Magnum modules send.

use serde_json::{Value, json};
use slipway_cloud::{Error, Lenient, Method, Request, StatusCode};
use slipway_module::{Action, Failure};

use super::{Magnum, Operation, Reader, Receipt, receipt::Expected};
use crate::kubeconfig_file::{FileChange, Identity};

#[derive(Clone, Debug)]
pub(crate) enum Write {
    /// A request that has taken effect by the time Magnum replies.
    Now(Request),
    CreateTemplate {
        name: String,
        fields: Value,
    },
    /// Renames the old template and creates the new one. If that fails, restores the old name.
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
    /// A request that Magnum carries out after it replies.
    Later(Box<Operation>),
    Kubeconfig(FileChange),
}

pub(crate) fn patch(action: String, path: &str, operations: Vec<Value>) -> Request {
    Request::new(action, Method::PATCH, format!("v1/{path}")).json(operations.into())
}

pub(crate) fn delete(action: String, path: &str) -> Request {
    Request::new(action, Method::DELETE, format!("v1/{path}"))
}

pub(super) type Outcome = slipway_module::Outcome<Receipt>;

impl Action<Magnum> for Write {
    fn apply(&self, Magnum(reader): &mut Magnum) -> Outcome {
        match self {
            Self::Now(request) => send_now(reader, request),
            Self::CreateTemplate { name, fields } => create_template(reader, name, fields),
            Self::ReplaceTemplate { id, name, retired_name, fields } => {
                match rename(reader, id, retired_name) {
                    Outcome::Applied => {}
                    unmoved => return unmoved,
                }
                match create_template(reader, name, fields) {
                    Outcome::Failed(failure)
                        if !matches!(rename(reader, id, name), Outcome::Applied) =>
                    {
                        Outcome::FailedPartway(Failure::new(format!(
                            "{failure} The old template is left as {retired_name}."
                        )))
                    }
                    outcome => outcome,
                }
            }
            Self::CreateCluster { name, fields } => {
                reader.known_cluster.take();
                let request =
                    Request::post(format!("create cluster {name}"), "v1/clusters", fields.clone());
                create(reader, &request, |id| Expected::Cluster { name: name.clone(), id })
            }
            Self::Later(operation) => operation.send(reader),
            Self::Kubeconfig(change) => {
                let certify = |cluster: &str, identity: &Identity| {
                    let body = json!({"cluster_uuid": cluster, "csr": identity.signing_request});
                    let request =
                        Request::post("get a client certificate", "v1/certificates", body);
                    Ok(reader.certificate(&request.repeatable())?)
                };
                change.apply(certify).map_or_else(Outcome::Failed, |()| Outcome::Applied)
            }
        }
    }
}

/// `lost_reply` is the error of a request that failed but may still have reached Magnum.
pub(super) fn accepted(
    request: &Request,
    expected: Expected,
    lost_reply: Option<Error>,
) -> Outcome {
    let receipt = Receipt::new(&request.action, expected, lost_reply);
    Outcome::Accepted { receipt: Some(receipt), until_shown: None }
}

fn send_now(reader: &Reader, request: &Request) -> Outcome {
    let Err(error) = reader.service.call(request) else { return Outcome::Applied };
    match (error.is(StatusCode::NOT_FOUND), error.in_doubt) {
        // Most likely an earlier attempt deleted the object, and its reply was lost.
        (true, true) => Outcome::Applied,
        (true, false) => Outcome::Raced,
        (false, _) => error.into_outcome(),
    }
}

/// Magnum allows duplicate names and accepts no client-chosen id, so a create is never retried.
fn create(
    reader: &Reader,
    request: &Request,
    expected: impl Fn(Option<String>) -> Expected,
) -> Outcome {
    let id = reader.service.call(request).and_then(|reply| {
        let id = reply.json::<Value>().ok().and_then(|body| body["uuid"].if_set());
        id.ok_or_else(|| Error { in_doubt: true, ..reply.garbled() })
    });
    match id {
        Ok(id) => accepted(request, expected(Some(id)), None),
        Err(error) if error.in_doubt => accepted(request, expected(None), Some(error)),
        Err(error) => error.into_outcome(),
    }
}

fn create_template(reader: &Reader, name: &str, fields: &Value) -> Outcome {
    let action = format!("create cluster template {name}");
    let request = Request::post(action, "v1/clustertemplates", fields.clone());
    create(reader, &request, |id| Expected::Template { name: name.to_owned(), id })
}

fn rename(reader: &Reader, id: &str, name: &str) -> Outcome {
    let operation = json!({"op": "replace", "path": "/name", "value": name});
    let action = format!("rename cluster template {id} to {name}");
    send_now(reader, &patch(action, &format!("clustertemplates/{id}"), vec![operation]))
}
