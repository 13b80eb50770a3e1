//! API discovery and the server's version. Any account may read them.

use http::{Request, StatusCode, header};
use serde_json::Value;
use slipway_http::Error;
use slipway_module::{Failure, text};

use super::{
    Kind, Reader,
    kind::api_path,
    transport::{Transport, built},
};
use crate::json::items;

/// Every group's resources in one reply. Kubernetes 1.29 serves only the beta.
const ALL_GROUPS: &str = "/apis";
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
    application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

impl Reader {
    pub fn serves_group(&self, group: &str) -> Result<bool, Error> {
        Ok(!self.fetcher.document(&format!("/apis/{group}"))?.is_null())
    }

    pub fn serves(&self, kind: Kind) -> Result<bool, Error> {
        Ok(self.discover(kind.api_version, kind.name)?.is_some())
    }

    /// Looks up a kind by its name, its plural or a short name, in any letter case. Returns `None`
    /// if the server does not serve it.
    pub fn discover(&self, api_version: &str, spelling: &str) -> Result<Option<Kind>, Error> {
        let listing = self.fetcher.document(&api_path(api_version))?;
        let resources = items(&listing["resources"]);
        // A subresource, such as `pods/status`, is listed with its parent's kind.
        let is_whole = |it: &&Value| it["name"].as_str().is_some_and(|name| !name.contains('/'));
        // OpenShift's kind Template has two resources, of which only one stores it.
        let best = |is_match: &dyn Fn(&&Value) -> bool| {
            resources
                .iter()
                .filter(is_whole)
                .filter(is_match)
                .max_by_key(|it| items(&it["verbs"]).len())
        };
        let resource = best(&|it| it["kind"] == spelling).or_else(|| {
            best(&|it| is_called(spelling, [&it["kind"], &it["name"]], &it["shortNames"]))
        });
        Ok(resource.and_then(|resource| {
            let (name, plural) = (resource["kind"].as_str()?, resource["name"].as_str()?);
            let has =
                |part: &str| resources.iter().any(|it| it["name"] == format!("{plural}/{part}"));
            let allows = |verb: &str| items(&resource["verbs"]).iter().any(|it| it == verb);
            Some(Kind {
                is_namespaced: resource["namespaced"] == true,
                is_create_only: allows("create") && !allows("get"),
                has_status: has("status"),
                has_log: has("log"),
                has_scale: has("scale"),
                ..Kind::namespaced(listing["groupVersion"].as_str()?, name, plural)
            })
        }))
    }

    /// Like `discover`. A version without a group, such as `v1`, also finds the kinds that other
    /// groups have in that version.
    pub fn resolve(&self, api_version: &str, spelling: &str) -> Result<Option<Kind>, Failure> {
        let found = self.discover(api_version, spelling)?;
        if found.is_some() || api_version.contains('/') {
            return Ok(found);
        }
        let has_it = |version: &Value| {
            let is_it = |it: &Value| {
                let names = [&it["responseKind"]["kind"], &it["resource"]];
                is_called(spelling, names, &it["shortNames"])
            };
            version["version"] == api_version && items(&version["resources"]).iter().any(is_it)
        };
        let candidates: Vec<String> = items(&self.fetcher.document(ALL_GROUPS)?["items"])
            .iter()
            .filter(|group| items(&group["versions"]).iter().any(has_it))
            .map(|group| format!("{}/{api_version}", text::plain(&group["metadata"]["name"])))
            .collect();
        match candidates.as_slice() {
            [] => Ok(None),
            [only] => Ok(self.discover(only, spelling)?),
            several => Err(Failure::new(format!(
                "Several API groups have the kind {spelling}. Set the API version to {}.",
                text::one_of(several),
            ))),
        }
    }

    /// The minor version, such as 34 for Kubernetes 1.34. Hosted clusters report it as `34+`.
    pub fn minor_version(&self) -> Result<Option<u32>, Error> {
        let version = self.fetcher.document("/version")?;
        // During an upgrade, a server may emulate an older version.
        let minor = version["emulationMinor"].as_str().or(version["minor"].as_str());
        Ok(minor.and_then(|minor| minor.trim_end_matches('+').parse().ok()))
    }
}

fn is_called(spelling: &str, names: [&Value; 2], short_names: &Value) -> bool {
    let names = names.into_iter().chain(items(short_names));
    names.filter_map(Value::as_str).any(|name| name.eq_ignore_ascii_case(spelling))
}

/// Returns null if the server has nothing at that path.
pub(super) async fn fetch(path: &str, transport: &Transport) -> Result<Value, Error> {
    let action = format!("ask the API server for {path}");
    let media_type = if path == ALL_GROUPS { AGGREGATED } else { "application/json" };
    let request = built(Request::get(path).header(header::ACCEPT, media_type), Vec::new());
    match transport.send(&action, request).await {
        Ok(body) => serde_json::from_slice(&body).map_err(|error| Error::invalid(&action, error)),
        // This 404 has a plain-text body instead of a `Status`, so only the code is checked.
        Err(error) if error.cause.code() == Some(StatusCode::NOT_FOUND) => Ok(Value::Null),
        Err(error) => Err(error),
    }
}
