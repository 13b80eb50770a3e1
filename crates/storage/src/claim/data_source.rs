//! Populating a new volume from a snapshot or another claim.
//!
//! Only CSI drivers support this. Any other provisioner ignores the field and creates an empty
//! volume, and the claim binds without an error.

use std::collections::BTreeSet;

use k8s_openapi::api::{
    core::v1::PersistentVolumeClaimSpec,
    storage::v1::{CSIDriver, CSINode},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Dynamic, Filter, IfPermitted, Key, Object, Objects, Reader},
    json::from_api,
    manage::Plan,
    values::{Name, Size},
};
use slipway_module::Failure;

use super::{
    Claim, ClaimSettings,
    binding::BindingRoute,
    plan::{Planned, Planner},
    stored::{self, request},
};
use crate::class::{self, Class, Layout};

const SNAPSHOT: &str = "VolumeSnapshot";
const CLAIM: &str = "PersistentVolumeClaim";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct DataSource {
    /// The source's kind, such as `VolumeSnapshot` or `PersistentVolumeClaim`.
    kind: String,
    /// The source's name. The source must be in the claim's namespace.
    name: Name,
    /// The source's API group. It can be omitted for snapshots and claims.
    #[schemars(extend("x-aliases" = ["apiGroup"]))]
    api_group: Option<Name>,
}

impl DataSource {
    pub(super) fn of(spec: &PersistentVolumeClaimSpec) -> Option<Self> {
        let reference = spec.data_source_ref.as_ref().map(|it| (&it.kind, &it.name, &it.api_group));
        let (kind, name, group) = reference
            .or(spec.data_source.as_ref().map(|it| (&it.kind, &it.name, &it.api_group)))?;
        // The core group may be stored as "", which is not a valid `Name` and becomes `None`.
        Some(Self {
            kind: kind.clone(),
            name: from_api(Some(name))?,
            api_group: from_api(group.as_ref()),
        })
    }

    /// The kind and group as the API spells them.
    fn qualified_kind(&self) -> (&str, Option<&str>) {
        let usual = [(SNAPSHOT, Some("snapshot.storage.k8s.io")), (CLAIM, None)];
        let known = usual.into_iter().find(|(kind, _)| kind.eq_ignore_ascii_case(&self.kind));
        let (kind, usual_group) = known.unwrap_or((&self.kind, None));
        (kind, self.api_group.as_deref().or(usual_group))
    }

    pub(super) fn lacks_its_group(&self) -> bool {
        matches!(self.qualified_kind(), (kind, None) if kind != CLAIM)
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.name == other.name && self.qualified_kind() == other.qualified_kind()
    }

    pub(super) fn reference(&self) -> Value {
        let (kind, group) = self.qualified_kind();
        json!({"kind": kind, "apiGroup": group, "name": self.name})
    }

    fn key(&self, claim: &Key) -> Key {
        Key { name: self.name.to_string(), ..claim.clone() }
    }
}

/// The data sources of the claims to be created, and the cluster's CSI drivers.
#[derive(Debug, Default)]
pub(super) struct Sources {
    claims: Objects<Claim>,
    snapshots: Objects<Dynamic>,
    drivers: Option<BTreeSet<String>>,
}

impl Sources {
    pub(super) fn read(
        reader: &Reader,
        new_claims: &[(&Key, &ClaimSettings)],
        classes: &Objects<Class>,
    ) -> Result<Self, Failure> {
        if new_claims.is_empty() {
            return Ok(Self::default());
        }
        let of_kind = |kind: &str| -> Vec<Key> {
            let sources =
                new_claims.iter().filter_map(|(key, it)| Some((key, it.data_source.as_ref()?)));
            sources
                .filter(|(_, it)| it.qualified_kind().0 == kind)
                .map(|(key, it)| it.key(key))
                .collect()
        };
        let provisioners = new_claims.iter().filter_map(|(_, settings)| {
            let class = classes.get(&Key::global(&settings.as_created(classes).storage_class?))?;
            Some(class.provisioner.as_str())
        });
        Ok(Self {
            claims: reader.get_all(&of_kind(CLAIM))?,
            snapshots: snapshots(reader, &of_kind(SNAPSHOT))?,
            drivers: drivers(reader, provisioners)?,
        })
    }
}

/// A cluster without the snapshot controller's CRDs has no snapshots.
fn snapshots(reader: &Reader, keys: &[Key]) -> Result<Objects<Dynamic>, Failure> {
    if !keys.is_empty()
        && let Some(kind) = reader.discover("snapshot.storage.k8s.io/v1", "VolumeSnapshot")?
    {
        return Ok(reader.get_all_of(kind.called("snapshot").inert(), keys).if_permitted()?);
    }
    Ok(Objects::from_iter([]))
}

/// The names of the CSI drivers. A CSIDriver object is optional, so this falls back to the CSINode
/// objects, which list every driver that runs on a node.
fn drivers<'a>(
    reader: &Reader,
    mut sought: impl Iterator<Item = &'a str>,
) -> Result<Option<BTreeSet<String>>, Failure> {
    let declared: Objects<CSIDriver> = reader.list(Filter::default()).if_permitted()?;
    let mut names: BTreeSet<String> = declared.iter().map(|it| it.name().to_owned()).collect();
    if sought.all(|name| names.contains(name)) {
        return Ok(Some(names));
    }
    let nodes: Objects<CSINode> = reader.list(Filter::default()).if_permitted()?;
    let running = nodes.iter().flat_map(|node| &node.spec.drivers);
    names.extend(running.map(|driver| driver.name.clone()));
    Ok((declared.is_known() && nodes.is_known()).then_some(names))
}

impl Planner<'_> {
    pub(super) fn check_can_be_filled(&self, settings: &ClaimSettings, plan: &mut Plan) -> Planned {
        let Some(source) = &settings.data_source else { return Ok(()) };
        let (settings, sources) =
            (settings.as_created(&self.related.classes), &self.related.sources);
        let cannot =
            |why: String| format!("Cannot create claim {} from its data_source: {why}.", self.key);
        self.check_class(&settings, plan, cannot)?;

        let key = source.key(self.key);
        let (noun, is_missing, size) = match source.qualified_kind().0 {
            CLAIM => {
                ("claim", sources.claims.lacks(&key), sources.claims.get(&key).and_then(request))
            }
            SNAPSHOT => {
                let size = sources
                    .snapshots
                    .get(&key)
                    .and_then(|it| from_api(it.body["status"].get("restoreSize")));
                ("snapshot", sources.snapshots.lacks(&key), size.as_ref().and_then(Size::stored))
            }
            _ => return Ok(()),
        };
        if is_missing {
            plan.needs(cannot(format!(
                "{noun} {key} does not exist. Create it, or correct the name"
            )));
        }
        match size.filter(|size| Some(size) > settings.size.as_ref()) {
            Some(size) => Err(cannot(format!(
                "{noun} {key} is larger than the new claim. Set size to at least {size}"
            ))),
            None => Ok(()),
        }
    }

    fn check_class(
        &self,
        settings: &ClaimSettings,
        plan: &mut Plan,
        cannot: impl Fn(String) -> String,
    ) -> Planned {
        let related = self.related;
        let (route, name) =
            (BindingRoute::of(settings, related), settings.storage_class.as_deref());
        let empty = |why: &str| {
            cannot(format!(
                "{why}, so the claim would bind to a volume without the source's data. Use a class \
                 whose CSI driver can clone, or copy the files with pvc_copy"
            ))
        };
        let unknown = |kinds: &str| {
            let why = format!(
                "this account may not list {kinds}, so it is not known whether the class can \
                 populate a volume or would leave it empty. Grant that right, or set force"
            );
            if self.options.force { Ok(()) } else { Err(cannot(why)) }
        };
        if settings.volume_name.is_some() {
            return Err(empty("volume_name names an existing volume"));
        }
        if name == Some("") {
            return Err(empty("it has no storage class"));
        }
        if !related.classes.is_known() {
            return unknown("storageclasses");
        }
        let Some(class) = route.class else {
            let missing = name.map(|name| class::missing(name, &related.classes));
            plan.needs(cannot(
                missing.unwrap_or_else(|| "the cluster has no default storage class".to_owned()),
            ));
            return Ok(());
        };
        let (name, provisioner) = (class.name(), &class.provisioner);
        let not_csi = || {
            empty(&format!("storage class {name} cannot clone, as {provisioner} is no CSI driver"))
        };
        if route.provisioner.is_none()
            || !class::may_be_csi(provisioner)
            || Layout::of_class(class, &related.classes).is_some()
        {
            return Err(not_csi());
        }
        if let Some(volume) =
            related.volume_index().referring_to(self.key).find(|it| it.claim_uid().is_none())
        {
            return Err(cannot(format!(
                "{} is reserved for it, so the controller would bind the two and copy nothing. \
                 Give the new claim another name",
                volume.subject(),
            )));
        }
        if let Some(volume) = related.volume_index().free_for(settings) {
            return Err(cannot(format!(
                "the controller would bind it to the available {} of the same class, and copy \
                 nothing. Reserve that volume for another claim",
                volume.subject(),
            )));
        }
        match &related.sources.drivers {
            // In-tree provisioners report an error themselves if their driver cannot clone.
            _ if provisioner.contains('/') => {}
            Some(drivers) if !drivers.contains(provisioner) => plan.needs(not_csi()),
            Some(_) => {}
            None => unknown("csidrivers and csinodes")?,
        }
        Ok(())
    }

    /// Detects an existing claim that was created, possibly by another tool, in a class that cannot
    /// clone.
    pub(super) fn check_was_filled(&self, claim: &Claim) -> Planned {
        let given = self.options.settings.data_source.as_ref();
        let is_copy = given.is_some_and(|it| matches!(it.qualified_kind().0, CLAIM | SNAPSHOT));
        let is_csi = stored::provisioner(claim).is_none_or(class::may_be_csi)
            && self.related.layout_of(claim).is_none();
        if is_copy && !is_csi && stored::is_bound(claim) {
            return Err(format!(
                "The claim {} was not filled from its data_source: its provisioner cannot clone, \
                 and created an empty volume. Copy the files with pvc_copy, and omit data_source.",
                self.key,
            ));
        }
        Ok(())
    }
}
