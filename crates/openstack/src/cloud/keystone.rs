//! Signing in to Keystone v3, and finding a service in its catalog.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};
use slipway_module::{Failure, text};
use slipway_rest::{Client, Credentials, Error, Request, StatusCode};

use super::config::Config;

pub(crate) struct Keystone {
    request: Request,
    origin: String,
}

pub(super) struct Token {
    pub(super) value: String,
    pub(super) project_id: String,
    catalog: Vec<CatalogEntry>,
}

#[derive(Deserialize)]
struct CatalogEntry {
    r#type: String,
    endpoints: Vec<Endpoint>,
}

#[derive(Deserialize)]
struct Endpoint {
    interface: String,
    region: Option<String>,
    url: String,
}

impl Keystone {
    pub(super) fn new(config: &Config) -> Result<Self, Failure> {
        let url = needed(config, &["auth_url"])?.trim().trim_end_matches('/');
        let url = url.replace("{region_name}", config.get("region_name").unwrap_or_default());
        let url = format!("{}/v3/auth/tokens", url.trim_end_matches("/v3"));
        let action = "sign in to Keystone";
        let post = |method: &str, proof: Value, scope: Option<Value>| {
            let mut auth = json!({"identity": {"methods": [method], method: proof}});
            if let Some(project) = scope {
                auth["scope"] = json!({"project": project});
            }
            Request::post(action, &url, json!({"auth": auth})).repeatable()
        };
        let request = match method(config)? {
            "password" => {
                let mut user = user(config)?;
                user["password"] = needed(config, &["password"])?.into();
                post("password", json!({"user": user}), project(config))
            }
            "token" => match (needed(config, &["token"])?.trim(), project(config)) {
                (token, scope @ Some(_)) => post("token", json!({"id": token}), scope),
                // Exchanging it would lose the scope that it has.
                (token, None) => Request::get(action, &url)
                    .header("X-Auth-Token", token)
                    .header("X-Subject-Token", token),
            },
            // It carries its own scope, and Keystone refuses another.
            method => post(method, application_credential(config)?, None),
        };
        Ok(Self { request, origin: config.origin.clone() })
    }

    pub(super) fn sign_in(&self, client: &Client) -> Result<Token, Error> {
        let failed = |why: &str| {
            Error::unworkable(&self.request.action, why.replace("{origin}", &self.origin))
        };
        let reply = client.send(&self.request).map_err(|error| {
            if error.is(StatusCode::UNAUTHORIZED) || error.is(StatusCode::NOT_FOUND) {
                failed("it does not accept the credentials from {origin}. Check the user, the secret, the \
                        project and their domains, and that a token has not expired")
            } else {
                error
            }
        })?;
        let body: Value = reply.json()?;
        let value = reply.header("X-Subject-Token").ok_or_else(|| reply.garbled())?;
        let project_id = body["token"]["project"]["id"].as_str();
        Ok(Token {
            value: value.to_owned(),
            project_id: project_id
                .ok_or_else(|| failed("no project is given in {origin}. Set project_name"))?
                .to_owned(),
            catalog: Vec::deserialize(&body["token"]["catalog"]).unwrap_or_default(),
        })
    }
}

impl Credentials for Keystone {
    const HEADER: &'static str = "X-Auth-Token";

    fn renew(&self, client: &Client) -> Result<String, Error> {
        Ok(self.sign_in(client)?.value)
    }
}

impl Token {
    pub(super) fn endpoint(
        &self,
        types: &[&str],
        config: &Config,
        warnings: &mut Vec<String>,
    ) -> Result<&str, Failure> {
        let interface =
            config.for_service(types, "interface").unwrap_or("public").trim_end_matches("URL");
        let region = config.for_service(types, "region_name");
        let services = self.catalog.iter().filter(|service| types.contains(&&*service.r#type));
        let all = services.flat_map(|service| &service.endpoints);
        let region_of = |endpoint: &Endpoint| endpoint.region.clone().unwrap_or_default();
        let fitting = all.clone().filter(|endpoint| {
            endpoint.interface.eq_ignore_ascii_case(interface)
                && region.is_none_or(|name| name == region_of(endpoint))
        });

        let Some(first) = fitting.clone().next() else {
            let offered: Vec<_> =
                all.map(|each| format!("{} in {}", each.interface, region_of(each))).collect();
            return Err(Failure::new(match offered.as_slice() {
                [] => format!("The cloud has no {} service in its catalog.", types[0]),
                _ => format!(
                    "The {} service has no {interface} address in {}, only: {}. Set region_name or interface.",
                    types[0],
                    region.unwrap_or("any region"),
                    text::all_of(offered),
                ),
            }));
        };
        let regions: BTreeSet<String> = fitting.map(region_of).collect();
        if regions.len() > 1 {
            let (regions, first) = (text::all_of(regions), region_of(first));
            warnings.push(format!("Of the regions {regions}, {first} is used. Set region_name."));
        }
        Ok(&first.url)
    }
}

fn method(config: &Config) -> Result<&'static str, Failure> {
    let named = config.get("auth_type").map(|name| name.trim().to_lowercase().replace('_', ""));
    let has = |key| config.get(key).is_some();
    match named.as_deref().map(|name| name.trim_start_matches("v3")) {
        Some("applicationcredential") => Ok("application_credential"),
        None if has("application_credential_secret") => Ok("application_credential"),
        Some("token") => Ok("token"),
        None if has("token") && !has("password") => Ok("token"),
        Some("password") | None => Ok("password"),
        Some(_) => Err(Failure::new(format!(
            "The auth_type {} is not supported. Use password, v3applicationcredential or token; \
             `openstack token issue` gives a token for any other.",
            config.get("auth_type").unwrap_or_default(),
        ))),
    }
}

fn needed<'a>(config: &'a Config, keys: &[&str]) -> Result<&'a str, Failure> {
    keys.iter().find_map(|key| config.get(key)).ok_or_else(|| {
        Failure::new(format!(
            "Found no {} in {}. Set cloud or auth.",
            text::one_of(keys),
            config.origin
        ))
    })
}

fn user(config: &Config) -> Result<Value, Failure> {
    Ok(match config.get("user_id") {
        Some(id) => json!({"id": id}),
        None => {
            json!({"name": needed(config, &["username", "user_id"])?, "domain": domain(config, "user", "project")})
        }
    })
}

fn project(config: &Config) -> Option<Value> {
    let by_name = |name| json!({"name": name, "domain": domain(config, "project", "user")});
    config
        .get("project_id")
        .map(|id| json!({"id": id}))
        .or_else(|| config.get("project_name").map(by_name))
}

/// AWX's credential has no user domain, and perhaps none at all.
fn domain(config: &Config, own: &str, other: &str) -> Value {
    let prefixes = [format!("{own}_"), String::new(), "default_".to_owned(), format!("{other}_")];
    let named = prefixes.iter().find_map(|prefix| {
        let given =
            |field: &str| Some(json!({field: config.get(&format!("{prefix}domain_{field}"))?}));
        given("id").or_else(|| given("name"))
    });
    named.unwrap_or_else(|| json!({"id": config.get("default_domain").unwrap_or("default")}))
}

fn application_credential(config: &Config) -> Result<Value, Failure> {
    let secret = needed(config, &["application_credential_secret"])?;
    let name = needed(config, &["application_credential_id", "application_credential_name"])?;
    Ok(match config.get("application_credential_id") {
        Some(id) => json!({"id": id, "secret": secret}),
        None => json!({"name": name, "user": user(config)?, "secret": secret}),
    })
}
