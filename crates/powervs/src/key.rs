//! SSH keys.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slipway_cloud::Lenient;
use slipway_module::{Failure, State, fields, fields::Settings};

use crate::{
    Plan, Step,
    cloud::{Collection, Reader, Snapshot},
    manage::{ResourceOptions, Target},
    values::PublicKey,
};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct KeyOptions {
    /// Whether the key should exist. Deleting it does not remove it from existing instances.
    #[serde(default)]
    state: State,
    #[serde(flatten)]
    settings: KeySettings,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
struct KeySettings {
    /// The public key, as the single line of a `.pub` file. Required to create a key. A different
    /// key replaces the stored one, which affects only new instances. The key's comment is ignored
    /// when comparing.
    #[schemars(extend("format" = "public key", "x-aliases" = ["ssh_key"]))]
    public_key: Option<String>,
    /// A description of the key.
    description: Option<String>,
    /// Whether the key is visible only in this workspace, or in all of the account's workspaces.
    /// The default for a new key is `workspace`.
    #[schemars(extend("enum" = ["workspace", "account"]))]
    visibility: Option<String>,
}

fields!(KeySettings {
    public_key: InPlace by same_key,
    description: InPlace,
    visibility: InPlace,
});

fn same_key(current: &str, wanted: &str) -> bool {
    PublicKey::key_bytes(current) == PublicKey::key_bytes(wanted)
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct KeySummary {
    /// The key's id.
    id: String,
    /// The key's name, to use as an instance's `ssh_key`.
    name: String,
}

impl KeyOptions {
    pub(crate) fn summary(&self, target: &Target<'_>) -> Option<KeySummary> {
        let (id, name) = target.id_and_name();
        (self.state == State::Present).then_some(KeySummary { id, name })
    }

    fn body(&self) -> serde_json::Value {
        let KeySettings { public_key, description, visibility } = &self.settings;
        let key = public_key.as_ref().map(|key| key.trim_start_matches('\u{feff}'));
        json!({"sshKey": key, "description": description, "visibility": visibility})
    }
}

/// A key shared with the account may be changed only from the workspace that owns it.
fn check_owner(target: &Target<'_>) -> Result<(), String> {
    if target.resource["primaryWorkspace"] == false {
        return Err(
            "it belongs to another workspace. Manage it there, or choose another name".to_owned()
        );
    }
    Ok(())
}

impl ResourceOptions for KeyOptions {
    fn state(&self) -> State {
        self.state
    }

    fn collection(&self, _: &Snapshot) -> Collection {
        Collection::Keys
    }

    fn read(&self, _: &str, reader: &Reader, snapshot: &mut Snapshot) -> Result<(), Failure> {
        snapshot.load(reader, &Collection::Keys)
    }

    fn creation(&self, target: &Target<'_>, _: &mut Plan) -> Result<Vec<Step>, String> {
        self.settings.public_key.as_ref().ok_or("give its public_key")?;
        if !target.name.chars().all(|c| c.is_ascii_alphanumeric() || "-_ ".contains(c)) {
            return Err("its name may have only letters, digits, spaces, '-' and '_'".to_owned());
        }
        let mut body = self.body();
        body["name"] = target.name.into();
        body["visibility"] = self.settings.visibility.as_deref().unwrap_or("workspace").into();
        Ok(vec![target.creation(self.settings.view(), &body)])
    }

    fn updates(&self, target: &Target<'_>, _: &mut Plan) -> Result<Vec<Step>, String> {
        let [public_key, description, visibility] =
            ["sshKey", "description", "visibility"].map(|field| target.resource[field].if_set());
        let differences =
            KeySettings { public_key, description, visibility }.differences(&self.settings);
        let step = target.update(&differences, &self.body());
        step.into_iter().map(|step| check_owner(target).map(|()| step)).collect()
    }

    fn removal(&self, target: &Target<'_>, _: &mut Plan) -> Result<Vec<Step>, String> {
        check_owner(target).map(|()| vec![target.deletion()])
    }
}
