//! From the connection options to a signed-in service.

mod config;
mod file;
mod keystone;
mod options;

use std::time::Duration;

use serde_json::Value;
use slipway_module::Failure;
use slipway_rest::{Client, Service};

pub(crate) use self::{keystone::Keystone, options::Connection};

const USUAL_TIMEOUT: Duration = Duration::from_mins(1);

pub(crate) struct Session {
    pub(crate) service: Service<Keystone>,
    pub(crate) project_id: String,
    pub(crate) warnings: Vec<String>,
}

/// `types` are the service's names in the catalog. Its address is given without `version`, which
/// some catalogs have and some do not.
pub(crate) fn sign_in(
    options: &Connection,
    types: &[&str],
    version: &str,
) -> Result<Session, Failure> {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let config = config::resolve(options, &variables.collect())?;
    let client = Client::new(config.tls()?, config.timeout()?.unwrap_or(USUAL_TIMEOUT), explain);
    let keystone = Keystone::new(&config)?;
    let token = keystone.sign_in(&client)?;
    let mut warnings = Vec::new();
    let address = match config.for_service(types, "endpoint_override") {
        Some(address) => address,
        None => token.endpoint(types, &config, &mut warnings)?,
    };
    let address = address.trim_end_matches('/');
    let address = address.strip_suffix(version).unwrap_or(address).to_owned();
    let service = Service::new(client, &address, keystone, token.value);
    Ok(Session { service, project_id: token.project_id, warnings })
}

/// Magnum's errors, whose detail may be empty, and Keystone's.
fn explain(body: &Value) -> Option<String> {
    let magnum = &body["errors"][0];
    let places =
        [&magnum["detail"], &magnum["title"], &body["error"]["message"], &body["faultstring"]];
    let message = places.into_iter().filter_map(Value::as_str).find(|text| !text.is_empty())?;
    // A remote error comes with its traceback.
    message.lines().next().map(str::to_owned)
}
