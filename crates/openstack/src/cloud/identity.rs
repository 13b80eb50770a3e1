//! Who signs in, by what method, and to which project.

use serde_json::{Value, json};
use slipway_module::{Failure, input, text};

use super::{config::Config, keys::UNSUPPORTED};

const USE_A_TOKEN: &str = "Set auth_type to password, v3applicationcredential or token; \
    `openstack token issue` gives a token for any other sign-in method.";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    Password,
    Token,
    ApplicationCredential,
}

impl Method {
    pub(super) fn of(config: &Config) -> Result<Self, Failure> {
        let named = config.get("auth_type").map(Self::named).transpose()?;
        let mut held = vec![Self::Password, Self::Token, Self::ApplicationCredential];
        held.retain(|method| config.has(method.secret()));

        // If auth_type asks for a token or an application credential, keys of other methods do not
        // matter.
        if named.is_none_or(|method| method == Self::Password)
            && let Some(key) = UNSUPPORTED.iter().find(|key| config.has(key))
        {
            return Err(config.fault(
                key,
                "is for a way to sign in that is not supported. Remove it, or set auth_type to \
                 token and pass the token from `openstack token issue`",
            ));
        }
        // The cloud's auth_type chooses among the cloud's secrets, but cannot override a secret
        // that the task gives.
        let is_settled = |method: &Self| {
            config.is_option("auth_type")
                || held.iter().all(|other| other == method || !config.is_option(other.secret()))
        };
        let own: Vec<_> = held.iter().filter(|method| config.is_option(method.secret())).collect();
        if let (None, [only]) = (named, &own[..]) {
            return Ok(**only);
        }
        match (named, &held[..]) {
            (Some(method), _) if is_settled(&method) => Ok(method),
            (None, []) => Ok(Self::Password),
            (None, [only]) => Ok(*only),
            _ => Err(Failure::new(format!(
                "Cannot tell how to sign in, given {}. Set the task's auth_type to password, \
                 v3applicationcredential or token.",
                text::all_of(
                    (named.map(|_| "the cloud's auth_type").into_iter())
                        .chain(held.iter().map(|method| method.secret()))
                ),
            ))),
        }
    }

    fn named(name: &str) -> Result<Self, Failure> {
        match name.trim().to_lowercase().replace('_', "").trim_start_matches("v3") {
            "password" => Ok(Self::Password),
            "token" => Ok(Self::Token),
            "applicationcredential" => Ok(Self::ApplicationCredential),
            _ => Err(Failure::new(format!(
                "The auth_type {} is not supported. {USE_A_TOKEN}",
                input::quotable(name),
            ))),
        }
    }

    fn secret(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::Token => "token",
            Self::ApplicationCredential => "application_credential_secret",
        }
    }

    /// The `identity` of a request for a token.
    pub(super) fn identity(self, config: &Config) -> Result<Value, Failure> {
        let secret = || needed(config, &[self.secret()]);
        let (name, proof) = match self {
            Self::Password => {
                let mut user = user(config)?;
                user["password"] = secret()?.into();
                ("password", json!({"user": user}))
            }
            Self::Token => ("token", json!({"id": secret()?.trim()})),
            Self::ApplicationCredential => {
                let keys = ["application_credential_id", "application_credential_name"];
                let (secret, name) = (secret()?, needed(config, &keys)?);
                let proof = match config.get(keys[0]) {
                    Some(id) => json!({"id": id, "secret": secret}),
                    None => json!({"name": name, "user": user(config)?, "secret": secret}),
                };
                ("application_credential", proof)
            }
        };
        Ok(json!({"methods": [name], name: proof}))
    }

    /// The `scope` of a request for a token.
    pub(super) fn scope(self, config: &Config) -> Result<Option<Value>, Failure> {
        let first = |keys: [&'static str; 2]| keys.into_iter().find(|key| config.has(key));
        let project = first(["project_id", "project_name"]);
        // With a project or an application credential, a domain is not a scope. It only locates the
        // user.
        let domain_scope = first(["domain_id", "domain_name"])
            .filter(|_| project.is_none() && self != Self::ApplicationCredential);
        if config.has("system_scope") {
            let fault = "asks for the whole system, but Magnum works in a project. Remove it";
            return Err(config.fault("system_scope", fault));
        }
        if let Some(key) = domain_scope {
            let fault = format!(
                "asks for a whole domain, but Magnum works in a project. Set project_name, or \
                 write user_{key} in its place"
            );
            return Err(config.fault(key, &fault));
        }
        // An application credential carries its own scope, and Keystone refuses another.
        let own_scope =
            (self == Self::ApplicationCredential).then_some("application_credential_secret");
        Ok(match (config.get("trust_id"), own_scope.or(project)) {
            (Some(_), Some(other)) => {
                let fault = format!(
                    "chooses the project, but so does {other} in {}. Remove one, or make it empty \
                     in the task's auth",
                    config.source(other),
                );
                return Err(config.fault("trust_id", &fault));
            }
            (Some(id), None) => Some(json!({"OS-TRUST:trust": {"id": id}})),
            (None, Some(key @ "project_id")) => Some(json!({"project": {"id": config.get(key)}})),
            (None, Some(key @ "project_name")) => {
                let domain = domain(config, "project", "user");
                Some(json!({"project": {"name": config.get(key), "domain": domain}}))
            }
            (None, _) => None,
        })
    }
}

pub(super) fn needed<'a>(config: &'a Config, keys: &[&str]) -> Result<&'a str, Failure> {
    keys.iter().find_map(|key| config.get(key)).ok_or_else(|| {
        Failure::new(format!(
            "Found no {} in {}. Set cloud or auth.",
            text::one_of(keys),
            config.origin()
        ))
    })
}

fn user(config: &Config) -> Result<Value, Failure> {
    if let Some(id) = config.get("user_id") {
        return Ok(json!({"id": id}));
    }
    let name = needed(config, &["username", "user_id"])?;
    Ok(json!({"name": name, "domain": domain(config, "user", "project")}))
}

fn domain(config: &Config, own: &str, other: &str) -> Value {
    // As in keystoneauth, any id takes precedence over any name.
    let first = |prefixes: &[&str]| {
        ["id", "name"].iter().find_map(|field| {
            let given = |prefix: &&str| config.get(&format!("{prefix}domain_{field}"));
            Some(json!({*field: prefixes.iter().find_map(given)?}))
        })
    };
    let (own, other) = (format!("{own}_"), format!("{other}_"));
    // keystoneauth's v3 plugins have no default domain.
    let is_v3 = config.get("auth_type").is_some_and(|name| name.starts_with("v3"));
    (first(&[&own, ""]).filter(|_| is_v3))
        .or_else(|| first(&[&own, "", "default_"]))
        .or_else(|| Some(json!({"id": config.get("default_domain")?})))
        // AWX's credential has no user domain, and may have no domain at all.
        .or_else(|| first(&[&other]))
        .unwrap_or_else(|| json!({"id": "default"}))
}
