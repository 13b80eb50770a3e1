//! API discovery and the server's version. Any account may read them.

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

    /// Looks up a kind as a manifest names it. Returns `None` if the server does not serve it.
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

    /// The minor version, such as 34 for Kubernetes 1.34. Hosted clusters report it as `34+`.
    pub fn minor_version(&self) -> Result<Option<u32>, Error> {
        let version = self.fetcher.document("/version")?;
        // During an upgrade, a server may emulate an older version.
        let minor = version["emulationMinor"].as_str().or(version["minor"].as_str());
        Ok(minor.and_then(|minor| minor.trim_end_matches('+').parse().ok()))
    }
}

/// Returns null if the server has nothing at that path.
pub(super) async fn fetch(path: &str, transport: &Transport) -> Result<Value, Error> {
    let action = format!("ask the API server for {path}");
    let request = Request::get(path).body(Vec::new());
    let request = request.map_err(kube::core::request::Error::BuildRequest);
    match transport.send(&action, request).await {
        Ok(body) => serde_json::from_slice(&body).map_err(|error| Error::invalid(&action, error)),
        // This 404 has a plain-text body instead of a `Status`, so only the code is checked.
        Err(error) if error.cause.code() == Some(StatusCode::NOT_FOUND) => Ok(Value::Null),
        Err(error) => Err(error),
    }
}
