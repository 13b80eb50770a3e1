//! Reads from Glance and Nova, for facts that Magnum does not report.

use serde::Deserialize;
use serde_json::Value;
use slipway_cloud::{Request, escaped};
use slipway_module::Failure;

use super::{Reader, is_id};
use crate::cloud::ServiceKind;

const GLANCE: ServiceKind = ServiceKind { name: "image", types: &["image"], version: "/v2" };
const NOVA: ServiceKind = ServiceKind { name: "compute", types: &["compute"], version: "" };

#[derive(Debug, Deserialize)]
pub(crate) struct Server {
    pub(crate) id: String,
    pub(crate) name: String,
    /// The server's addresses, by network.
    #[serde(default)]
    addresses: Value,
}

impl Server {
    pub(crate) fn has_address(&self, address: &str) -> bool {
        let networks = self.addresses.as_object().into_iter().flat_map(|all| all.values());
        networks.filter_map(Value::as_array).flatten().any(|port| port["addr"] == address)
    }
}

impl Reader {
    /// An image's `kube_version`. The inner error says why the version is unknown, and is reported
    /// only if the plan needs the version.
    pub(crate) fn image_version(&self, image: &str) -> Result<Result<String, String>, Failure> {
        let mut known = self.image_versions.borrow_mut();
        if let Some(version) = known.get(image) {
            return Ok(version.clone());
        }
        let version = match self.read_image_version(image) {
            Err(failure) if failure.is_transient() => return Err(failure),
            version => version.map_err(|failure| failure.to_string()),
        };
        Ok(known.entry(image.to_owned()).or_insert(version).clone())
    }

    fn read_image_version(&self, image: &str) -> Result<String, Failure> {
        let by = if is_id(image) { "/" } else { "?name=" };
        let request =
            Request::get(format!("read image {image}"), format!("v2/images{by}{}", escaped(image)));
        let reply: Value =
            self.service.call(&request.at(self.catalog.address(&GLANCE)?))?.json()?;
        let found = reply["images"].as_array().map_or(std::slice::from_ref(&reply), Vec::as_slice);
        let fault = match found {
            [only] => match only["kube_version"].as_str() {
                Some(version) => return Ok(version.to_owned()),
                None => format!("The image {image} has no property kube_version."),
            },
            [] => format!("There is no image {image}."),
            _ => format!("Several images are named {image}: give the id of one."),
        };
        Err(Failure::new(fault))
    }

    /// All the project's servers.
    pub(crate) fn servers(&self) -> Result<Vec<Server>, Failure> {
        let request =
            Request::get("list servers", "servers/detail").at(self.catalog.address(&NOVA)?);
        Ok(self.service.pages(&request, |reply| {
            let page: Value = reply.json()?;
            let servers = Vec::deserialize(&page["servers"]).map_err(|_| reply.garbled())?;
            let mut links = page["servers_links"].as_array().into_iter().flatten();
            let next = links.find(|link| link["rel"] == "next");
            Ok((servers, next.and_then(|link| link["href"].as_str()).map(str::to_owned)))
        })?)
    }
}
