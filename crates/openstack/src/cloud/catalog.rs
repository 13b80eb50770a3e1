//! Finds a service's address, in the settings or in Keystone's catalog.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;
use slipway_module::{Failure, text};

use super::config::Config;

#[derive(Deserialize)]
struct Service {
    r#type: String,
    name: Option<String>,
    endpoints: Vec<Endpoint>,
}

#[derive(Deserialize)]
struct Endpoint {
    interface: String,
    region: Option<String>,
    url: String,
}

pub(crate) struct ServiceKind {
    /// The service's name in messages.
    pub(crate) name: &'static str,
    /// The service's types in a catalog, the official type first.
    pub(crate) types: &'static [&'static str],
    /// The version suffix, such as `/v1`, that only some catalogs include in the address.
    pub(crate) version: &'static str,
}

pub(crate) struct Catalog {
    pub(super) services: Value,
    pub(super) config: Config,
}

impl Catalog {
    /// The service's address, without the version suffix.
    pub(crate) fn address(&self, kind: &ServiceKind) -> Result<String, Failure> {
        let config = self.config.for_service(kind.types)?;
        let address = find(&self.services, &config, kind.name)?;
        let address = address.trim_end_matches('/');
        Ok(address.strip_suffix(kind.version).unwrap_or(address).to_owned())
    }
}

fn find(catalog: &Value, config: &Config, label: &str) -> Result<String, Failure> {
    if let Some(address) = config.of_service("endpoint_override").or(config.of_service("endpoint"))
    {
        return Ok(address.to_owned());
    }
    let setting = |key| config.of_service(key).or(config.get(key));
    let (region, name) = (setting("region_name"), config.of_service("service_name"));
    let interfaces = setting("interface").unwrap_or("public").split(',');
    let interfaces: Vec<_> = interfaces.map(|name| name.trim_end_matches("URL")).collect();
    let own_type = config.of_service("service_type");
    let types = own_type.map_or(config.types.to_vec(), |own| {
        let aliases = config.types.iter().filter(|_| config.types.contains(&own));
        std::iter::once(own).chain(aliases.copied()).collect()
    });

    let mut services = Vec::<Service>::deserialize(catalog).unwrap_or_default();
    services.retain(|service| {
        let own_name = service.name.as_deref().filter(|own| !own.is_empty());
        types.contains(&&*service.r#type) && name.zip(own_name).is_none_or(|(a, b)| a == b)
    });
    let region_of = |endpoint: &Endpoint| endpoint.region.clone().unwrap_or_default();
    for kind in &types {
        for interface in &interfaces {
            let of_kind = services.iter().filter(|service| service.r#type == *kind);
            let fitting = of_kind.flat_map(|service| &service.endpoints).filter(|endpoint| {
                endpoint.interface.eq_ignore_ascii_case(interface)
                    && region.is_none_or(|name| name == region_of(endpoint))
            });
            let Some(first) = fitting.clone().next() else { continue };
            let regions: BTreeSet<String> = fitting.map(region_of).collect();
            if regions.len() > 1 {
                let (regions, first) = (text::all_of(regions), region_of(first));
                if config.merged.missing_profile.is_some() {
                    return Err(Failure::new(format!(
                        "The cloud's profile would choose among the regions {regions}, but it is \
                         not in clouds-public.yaml. Set region_name."
                    )));
                }
                slipway_module::warn(format!(
                    "Of the regions {regions}, {first} is used. Set region_name."
                ));
            }
            return Ok(first.url.clone());
        }
    }

    let label = own_type.unwrap_or(label);
    let named = name.map(|name| format!(" named {name}")).unwrap_or_default();
    let all = services.iter().flat_map(|service| &service.endpoints);
    let offered: Vec<_> = all.map(|it| format!("{} in {}", it.interface, region_of(it))).collect();
    Err(Failure::new(match offered.as_slice() {
        [] => format!("The cloud has no {label} service{named} in its catalog."),
        _ => format!(
            "The {label} service has no {} address in {}, only: {}. Set region_name or interface.",
            text::one_of(interfaces),
            region.unwrap_or("any region"),
            text::all_of(offered),
        ),
    }))
}
