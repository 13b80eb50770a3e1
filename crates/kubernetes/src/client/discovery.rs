//! What the server says of itself. Any account may ask.

use http::{Request, StatusCode};
use serde_json::Value;
use slipway_http::Error;

use super::{Kind, Reader, kind::api_path, transport::Transport};

impl Reader {
    pub fn serves_group(&self, group: &str) -> Result<bool, Error> {
        Ok(!self.fetcher.document(&format!("/apis/{group}"))?.is_null())
    }

    pub fn serves(&self, kind: Kind) -> Result<bool, Error> {
        Ok(self.discover(kind.api_version, kind.name)?.is_some())
    }

    /// The kind that a manifest names, if the server has it.
    pub fn discover(&self, api_version: &str, name: &str) -> Result<Option<Kind>, Error> {
        let listing = self.fetcher.document(&api_path(api_version))?;
        let mut resources = listing["resources"].as_array().into_iter().flatten();
        Ok(resources.find_map(|resource| {
            // A subresource, such as `pods/status`, is listed with its parent's kind.
            let plural = resource["name"].as_str().filter(|it| !it.contains('/'))?;
            let name = resource["kind"].as_str().filter(|it| *it == name)?;
            let kind = Kind::namespaced(listing["groupVersion"].as_str()?, name, plural);
            Some(Kind { is_namespaced: resource["namespaced"] == true, ..kind })
        }))
    }

    /// The 34 of Kubernetes 1.34. Hosted clusters add a sign to it: `34+`.
    pub fn minor_version(&self) -> Result<Option<u32>, Error> {
        let version = self.fetcher.document("/version")?;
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
        Ok(body) => serde_json::from_slice(&body).map_err(|error| Error::invalid(&action, error)),
        // In plain text, not as a status.
        Err(error) if error.cause.code() == Some(StatusCode::NOT_FOUND) => Ok(Value::Null),
        Err(error) => Err(error),
    }
}
