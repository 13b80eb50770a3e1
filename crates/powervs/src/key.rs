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
    /// Whether the key should exist. Instances keep a key that they were made with.
    #[serde(default)]
    state: State,
    #[serde(flatten)]
    settings: KeySettings,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
struct KeySettings {
    /// The key, as the one line of a `.pub` file. It is needed to create one. Another key takes its
    /// place for new instances, and another comment is no change.
    #[schemars(extend("format" = "public key", "x-aliases" = ["ssh_key"]))]
    public_key: Option<String>,
    /// A description.
    description: Option<String>,
    /// Whether the account's other workspaces see it too. A new key is the workspace's alone if this is
    /// omitted.
    #[schemars(extend("enum" = ["workspace", "account"]))]
    visibility: Option<String>,
}

fields!(KeySettings {
    public_key: InPlace by same_key,
    description: InPlace,
    visibility: InPlace,
});

fn same_key(current: &str, wanted: &str) -> bool {
    PublicKey::essence(current) == PublicKey::essence(wanted)
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct KeySummary {
    /// Its id.
    id: String,
    /// Its name, for an instance's `ssh_key`.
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

/// A key that another workspace shares with the account is that workspace's to change.
fn check_owner(target: &Target<'_>) -> Result<(), String> {
    if target.found["primaryWorkspace"] == false {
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
            ["sshKey", "description", "visibility"].map(|field| target.found[field].if_set());
        let differences =
            KeySettings { public_key, description, visibility }.differences(&self.settings);
        let step = target.update(&differences, &self.body());
        step.into_iter().map(|step| check_owner(target).map(|()| step)).collect()
    }

    fn removal(&self, target: &Target<'_>, _: &mut Plan) -> Result<Vec<Step>, String> {
        check_owner(target).map(|()| vec![target.deletion()])
    }
}
