//! From the connection options to a signed-in service.

mod catalog;
mod choice;
mod config;
mod entry;
mod file;
mod identity;
mod keys;
mod keystone;
mod layers;
mod options;
mod overruled;
mod placeholders;
mod unread;
mod yaml;

use std::time::Duration;

use serde_json::Value;
use slipway_module::Failure;
use slipway_rest::{Client, Service};

use self::{config::Config, identity::Method};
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
    let config = Config::new(options, types, variables.collect())?;
    let method = Method::of(&config)?;
    let mut warnings = Vec::new();
    unread::check(&config, &mut warnings)?;
    let client = Client::new(config.tls()?, config.timeout()?.unwrap_or(USUAL_TIMEOUT), explain);
    let keystone = Keystone::new(&config, method)?;
    let token = keystone.sign_in(&client)?;
    overruled::check(&token.details, &config, method, &mut warnings)?;
    let address = catalog::address(&token.details["catalog"], &config, types[0], &mut warnings)?;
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
