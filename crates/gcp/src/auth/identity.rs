//! Chooses the credentials from the connection options.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use slipway_cloud::Lenient;
use slipway_module::{Failure, input, secret, text};

use super::options::{AuthKind, Connection, Contents, SECRETS};

#[derive(Hash)]
pub(crate) enum Identity {
    /// This variant and `User` each hold the parsed credentials file.
    ServiceAccount(Value),
    User(Value),
    Token(String),
    /// The account's email address, or `default`.
    Machine(String),
}

impl Identity {
    pub(crate) fn of(options: &Connection) -> Result<Self, Failure> {
        let given = [
            (
                "service_account_file",
                options.service_account_file.is_some(),
                AuthKind::ServiceAccount,
            ),
            (
                "service_account_contents",
                options.service_account_contents.is_some(),
                AuthKind::ServiceAccount,
            ),
            ("access_token", options.access_token.is_some(), AuthKind::AccessToken),
        ];
        let (usable, unused): (Vec<_>, Vec<_>) =
            (given.into_iter().filter(|(_, is_given, _)| *is_given))
                .partition(|(.., kind)| options.auth_kind.is_none_or(|chosen| chosen == *kind));
        let kind = options.auth_kind.or(usable.first().map(|(.., kind)| *kind));
        let named = text::value(&json!(kind));
        for (option, ..) in unused {
            slipway_module::warn(format!("With auth_kind {named}, {option} is not used."));
        }
        let needs = |what: &str| format!("auth_kind {named} needs {what}");

        let identity = match kind.unwrap_or(AuthKind::Application) {
            _ if usable.len() > 1 => Err(format!(
                "give only one of {}, as an option or a GCP_* variable",
                text::all_of(usable.iter().map(|(option, ..)| option)),
            )),
            AuthKind::ServiceAccount => {
                match (&options.service_account_file, &options.service_account_contents) {
                    (Some(path), _) => Self::from_file(path),
                    (_, Some(contents)) => Self::from_contents(contents),
                    _ => Err(needs("service_account_file or service_account_contents")),
                }
            }
            AuthKind::AccessToken => (options.access_token.as_ref())
                .map(|token| Self::Token(token.expose().trim().to_owned()))
                .ok_or_else(|| needs("access_token")),
            AuthKind::Application => application_default().and_then(|path| Self::from_file(&path)),
            AuthKind::MachineAccount => {
                let account = options.service_account_email.as_deref().unwrap_or("default");
                Ok(Self::Machine(account.trim().to_owned()))
            }
        };
        identity.map_err(|why| Failure::new(format!("Cannot sign in to Google: {why}.")))
    }

    /// A field of the credentials file, if the credentials come from a file.
    pub(crate) fn setting(&self, name: &str) -> Option<String> {
        let (Self::ServiceAccount(file) | Self::User(file)) = self else { return None };
        file[name].if_set()
    }

    fn from_file(path: &Path) -> Result<Self, String> {
        let name = format!("the credentials file {}", input::quotable(&path.to_string_lossy()));
        let text = input::file(path).map_err(|error| format!("{name} cannot be read: {error}"))?;
        Self::from_text(&text, &name)
    }

    fn from_contents(Contents(contents): &Contents) -> Result<Self, String> {
        let text = slipway_module::text::plain(contents);
        Self::from_text(&text, "service_account_contents")
    }

    /// Parses the text as YAML, because Ansible may have turned the JSON's double quotes into
    /// Python's single quotes.
    fn from_text(text: &str, name: &str) -> Result<Self, String> {
        let file: Value =
            input::yaml(text).map_err(|why| format!("{name} is not valid JSON: {why}"))?;
        for secret in SECRETS.map(|member| file[member].text()) {
            secret::conceal(secret);
            secret::conceal(&slipway_cloud::escaped(secret));
        }
        let (identity, needed): (fn(Value) -> Self, &[&str]) = match file["type"].text() {
            "service_account" => (Self::ServiceAccount, &["client_email", "private_key"]),
            "authorized_user" => (Self::User, &["client_id", "client_secret", "refresh_token"]),
            _ => {
                return Err(format!(
                    "{name} is not of type service_account or authorized_user. For federated or \
                     impersonated credentials, give access_token"
                ));
            }
        };
        match needed.iter().find(|member| file[member].text().is_empty()) {
            Some(missing) => Err(format!("{name} has no {missing}")),
            None => Ok(identity(file)),
        }
    }
}

fn application_default() -> Result<PathBuf, String> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let of_gcloud = variable("CLOUDSDK_CONFIG")
        .or_else(|| Some(variable("HOME")?.join(".config/gcloud")))
        .map(|folder| folder.join("application_default_credentials.json"));
    variable("GOOGLE_APPLICATION_CREDENTIALS").or(of_gcloud.filter(|it| it.exists())).ok_or_else(|| {
        "there are no credentials. Give service_account_file or access_token, or run gcloud auth \
         application-default login. On a Google machine, set auth_kind: machineaccount"
            .to_owned()
    })
}
