//! Whether a snapshot can be taken of a claim with a class.
//!
//! The server accepts any snapshot. The controller then retries a bad one forever, and may keep its
//! claim from being deleted. It does not even compare the class's driver with the volume's.

use slipway_kubernetes::client::{Filter, IfPermitted, Key, Object, Objects, Reader};
use slipway_module::{Failure, text};

use crate::{
    claim::{self, Claim},
    class,
    snapshot_class::{self, SnapshotClass},
    volume::Volume,
};

/// Why a snapshot cannot be taken, and what to do about it.
pub(super) struct Obstacle {
    pub(super) why: String,
    /// Otherwise an earlier task could remove it.
    pub(super) is_permanent: bool,
}

impl Obstacle {
    fn permanent(why: String) -> Result<(), Self> {
        Err(Self { why, is_permanent: true })
    }

    fn removable(why: String) -> Result<(), Self> {
        Err(Self { why, is_permanent: false })
    }
}

/// Each kind is unknown if the account may not read it.
#[derive(Debug, Default)]
pub(super) struct Sources {
    claims: Objects<Claim>,
    volumes: Objects<Volume>,
    classes: Objects<SnapshotClass>,
}

impl Sources {
    pub(super) fn read(reader: &Reader, claims: &[Key]) -> Result<Self, Failure> {
        if claims.is_empty() {
            return Ok(Self::default());
        }
        let (found, classes) = reader.together(|| {
            Ok((
                reader.get_all::<Claim>(claims).if_permitted()?,
                reader.list(Filter::default()).if_permitted()?,
            ))
        })?;
        let volumes: Vec<Key> =
            claims.iter().filter_map(|key| claim::volume_key(found.get(key)?)).collect();
        Ok(Self { volumes: reader.get_all(&volumes).if_permitted()?, claims: found, classes })
    }

    /// Whether `check` can see every obstacle.
    pub(super) fn are_known(&self) -> bool {
        self.claims.is_known() && self.volumes.is_known() && self.classes.is_known()
    }

    pub(super) fn check(&self, claim: &Key, class: Option<&str>) -> Result<(), Obstacle> {
        self.check_claim(claim)?;
        let driver =
            self.volume_of(claim).and_then(|it| Some(it.spec.csi.as_ref()?.driver.as_str()));
        match class {
            _ if !self.classes.is_known() => Ok(()),
            Some(class) => self.check_class(class, driver),
            None => driver.map_or(Ok(()), |driver| self.check_default(driver)),
        }
    }

    fn volume_of(&self, claim: &Key) -> Option<&Volume> {
        self.volumes.get(&claim::volume_key(self.claims.get(claim)?)?)
    }

    fn check_claim(&self, key: &Key) -> Result<(), Obstacle> {
        if self.claims.lacks(key) {
            return Obstacle::removable(format!(
                "claim {key} does not exist. Create it, or correct the name"
            ));
        }
        let Some(claim) = self.claims.get(key) else { return Ok(()) };
        if claim.is_terminating() {
            return Obstacle::removable(format!(
                "claim {key} is being deleted. To keep its data, give its volume reclaim_policy: \
                 Retain with persistent_volume"
            ));
        }
        if !claim::is_bound(claim) {
            return Obstacle::removable(format!(
                "claim {key} is not bound to a volume, so it has no data. pvc_info says why"
            ));
        }
        let is_csi = match self.volume_of(key) {
            Some(volume) => volume.spec.csi.is_some(),
            None => claim::provisioner(claim).is_none_or(class::may_be_csi),
        };
        if !is_csi {
            return Obstacle::permanent(format!(
                "the volume of claim {key} is not a CSI volume, and only those have snapshots. \
                 Copy its files to another claim with pvc_copy instead"
            ));
        }
        Ok(())
    }

    fn check_class(&self, name: &str, driver: Option<&str>) -> Result<(), Obstacle> {
        match (self.classes.get(&Key::global(name)), driver) {
            (None, Some(driver)) => Obstacle::removable(format!(
                "snapshot class {name} does not exist. {}",
                self.advice_on_class(driver),
            )),
            (None, None) => Obstacle::removable(format!(
                "snapshot class {name} does not exist. Create it, or correct the name"
            )),
            (Some(class), Some(driver)) if class.driver != driver => Obstacle::permanent(format!(
                "snapshot class {name} is for driver {}, but the claim's volume belongs to \
                 {driver}. {}",
                class.driver,
                self.advice_on_class(driver),
            )),
            (Some(_), _) => Ok(()),
        }
    }

    fn check_default(&self, driver: &str) -> Result<(), Obstacle> {
        match snapshot_class::defaults_of(&self.classes, driver).as_slice() {
            [_] => Ok(()),
            [] => Obstacle::removable(format!(
                "driver {driver} has no default snapshot class. {}",
                self.advice_on_class(driver),
            )),
            several => Obstacle::removable(format!(
                "driver {driver} has several default snapshot classes, {}. Set snapshot_class, or \
                 make one the only default with volume_snapshot_class",
                text::all_of(several.iter().map(|class| class.name())),
            )),
        }
    }

    fn advice_on_class(&self, driver: &str) -> String {
        let names: Vec<&str> =
            snapshot_class::of_driver(&self.classes, driver).map(Object::name).collect();
        if names.is_empty() {
            return format!(
                "Create a class for {driver} with volume_snapshot_class. If that driver cannot \
                 take snapshots, copy the claim with pvc_copy instead"
            );
        }
        format!("Set snapshot_class to {}", text::one_of(names))
    }
}
