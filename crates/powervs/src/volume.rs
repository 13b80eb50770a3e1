//! Data volumes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_cloud::{Lenient, Request};
use slipway_module::{Changes, Failure, State, fields, fields::Settings, text};

use crate::{
    Plan, Step,
    activity::Activity,
    cloud::{Collection, Reader, Snapshot},
    instance,
    manage::{self, ResourceOptions, Target},
};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct VolumeOptions {
    /// Whether the volume should exist. Deleting it destroys its data. Deleting an attached volume
    /// is refused.
    #[serde(default)]
    state: State,
    #[serde(flatten)]
    settings: VolumeSettings,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
struct VolumeSettings {
    /// The size in GiB, as a number without a unit. Required to create a volume. A volume can grow
    /// in place, but cannot shrink.
    #[schemars(range(min = 1))]
    size: Option<u32>,
    /// The storage tier, such as `tier1`. IBM's default is `tier3`.
    #[schemars(extend("x-aliases" = ["volume_type", "tier"]))]
    disk_type: Option<String>,
    /// Whether the volume can be attached to several instances at once.
    shareable: Option<bool>,
    /// The storage pool, which cannot be changed after creation. IBM chooses one if this is
    /// omitted.
    pool: Option<String>,
}

fields!(VolumeSettings { size: InPlace, disk_type: InPlace, shareable: InPlace, pool: Immutable });

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct VolumeSummary {
    /// The volume's id.
    id: String,
    /// The volume's name.
    name: String,
    /// The size in GiB.
    size: Option<u32>,
    /// IBM's state, such as `available` or `in-use`.
    state: String,
    /// The World Wide Name (WWN) in lower case, which identifies the disk inside an instance.
    wwn: String,
    /// The storage pool.
    pool: String,
    /// The ids of the instances that the volume is attached to.
    instances: Vec<String>,
    /// Whether this volume was changed.
    changed: bool,
}

impl VolumeOptions {
    pub(crate) fn summary(&self, target: &Target<'_>, changes: &Changes) -> Option<VolumeSummary> {
        let (id, name) = target.id_and_name();
        (self.state == State::Present).then(|| VolumeSummary {
            id,
            name,
            size: self.settings.size.or(Some(target.resource["size"].count())),
            state: target.known_or_placeholder("state"),
            wwn: target.known_or_placeholder("wwn").to_lowercase(),
            pool: target.known_or_placeholder("volumePool"),
            instances: target.resource["pvmInstanceIDs"].texts(),
            changed: changes.touch(&target.subject()),
        })
    }

    fn wanted(&self) -> VolumeSettings {
        let disk_type = self.settings.disk_type.as_ref().map(|tier| tier.trim().to_lowercase());
        VolumeSettings { disk_type, ..self.settings.clone() }
    }
}

impl ResourceOptions for VolumeOptions {
    fn state(&self) -> State {
        self.state
    }

    fn collection(&self, _: &Snapshot) -> Collection {
        Collection::Volumes
    }

    fn read(&self, name: &str, reader: &Reader, snapshot: &mut Snapshot) -> Result<(), Failure> {
        snapshot.load(reader, &Collection::Volumes)?;
        let volume = Target::of(name, self, snapshot).resource;
        let is_attached = !volume["pvmInstanceIDs"].items().is_empty();
        if self.wanted().disk_type.is_some_and(|tier| volume["diskType"] != tier) {
            snapshot.load_offer(reader)?;
        }
        if self.state == State::Absent && is_attached {
            snapshot.load(reader, &Collection::Instances)?;
        }
        Ok(())
    }

    fn activity(volume: &Value) -> Activity {
        Activity::of_volume(volume)
    }

    fn creation(&self, target: &Target<'_>, _: &mut Plan) -> Result<Vec<Step>, String> {
        let wanted = self.wanted();
        target.snapshot.offer.check_tier(wanted.disk_type.as_deref())?;
        let body = json!({
            "name": target.name,
            "size": wanted.size.ok_or("give its size")?,
            "diskType": wanted.disk_type,
            "shareable": wanted.shareable,
            "volumePool": wanted.pool,
        });
        Ok(vec![target.creation(wanted.view(), &body)])
    }

    fn updates(&self, target: &Target<'_>, _: &mut Plan) -> Result<Vec<Step>, String> {
        let (volume, wanted) = (target.resource, self.wanted());
        let current = VolumeSettings {
            size: Some(volume["size"].count()),
            disk_type: volume["diskType"].if_set(),
            shareable: Some(volume["shareable"] == true),
            pool: volume["volumePool"].if_set(),
        };
        if let Some((has, size)) = current.size.zip(wanted.size).filter(|(has, size)| size < has) {
            return Err(format!(
                "size from {has} to {size} would shrink it. Set size to {has} or more, or copy its data \
                 to a smaller volume"
            ));
        }
        let mut differences = current.differences(&wanted);
        // IBM assigns the pool and the tier during creation, so they may still be unset.
        differences.retain(|it| !it.current.is_null() || volume["state"] != "creating");
        let (tier, rest): (Vec<_>, Vec<_>) =
            manage::in_place(differences)?.into_iter().partition(|it| it.field == "disk_type");

        let changed = current.changes(&wanted);
        target.snapshot.offer.check_tier(changed.disk_type.as_deref())?;
        let update =
            target.update(&rest, &json!({"size": changed.size, "shareable": changed.shareable}));
        let retier = (!tier.is_empty()).then(|| {
            let (action, path) =
                (format!("change the tier of {}", target.subject()), target.path() + "/action");
            target.step(
                &tier,
                Request::post(action, path, json!({"targetStorageTier": wanted.disk_type})),
            )
        });
        Ok(update.into_iter().chain(retier).collect())
    }

    fn removal(&self, target: &Target<'_>, plan: &mut Plan) -> Result<Vec<Step>, String> {
        let (subject, attached) = (target.subject(), target.resource["pvmInstanceIDs"].items());
        let users = instance::live_names(target.snapshot, attached.iter().map(Value::text));
        if !users.is_empty() {
            let users = text::named("instance", users);
            plan.needs(format!("The {subject} is attached to {users}: detach it first."));
        }
        let step = target.deletion();
        Ok(vec![match attached {
            [] => step,
            _ => step.held(format!(
                "The {subject} is still attached to an instance that is being deleted."
            )),
        }])
    }
}
