//! What the server says of itself. Any account may ask.

use http::{Request, StatusCode};
use k8s_openapi::Resource;
use serde_json::Value;

use super::{
    Reader,
    error::{Cause, Error},
    transport::Transport,
};

impl Reader {
    pub(crate) fn serves_group(&self, group: &str) -> Result<bool, Error> {
        Ok(!self.document(&format!("/apis/{group}"))?.is_null())
    }

    pub(crate) fn serves_kind<K: Resource>(&self) -> Result<bool, Error> {
        self.serves(K::API_VERSION, K::URL_PATH_SEGMENT)
    }

    pub(crate) fn serves(&self, api_version: &str, plural: &str) -> Result<bool, Error> {
        let listing = self.document(&format!("/apis/{api_version}"))?;
        let mut resources = listing["resources"].as_array().into_iter().flatten();
        Ok(resources.any(|resource| resource["name"] == plural))
    }

    /// The 34 of Kubernetes 1.34. Hosted clusters add a sign to it: `34+`.
    pub(crate) fn minor_version(&self) -> Result<Option<u32>, Error> {
        let version = self.document("/version")?;
        // During an upgrade, a server may behave as an older one.
        let minor = version["emulationMinor"].as_str().or(version["minor"].as_str());
        Ok(minor.and_then(|minor| minor.trim_end_matches('+').parse().ok()))
    }
}

/// Null if the server has nothing at that path.
pub(super) async fn fetch(path: &str, transport: &Transport) -> Result<Value, Error> {
    let action = format!("ask the API server for {path}");
    let request = Request::get(path).body(Vec::new());
    let request = request.map_err(kube::core::request::Error::BuildRequest);
    match transport.send(&action, request).await {
        Ok(body) => serde_json::from_slice(&body).map_err(|error| Error::unworkable(action, error)),
        // In plain text, not as a status.
        Err(Error { cause: Cause::Rejected { code: StatusCode::NOT_FOUND, .. }, .. }) => {
            Ok(Value::Null)
        }
        Err(error) => Err(error),
    }
}
