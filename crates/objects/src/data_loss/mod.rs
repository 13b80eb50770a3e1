//! The warnings for writes that take data with them.

mod claims;

use k8s_openapi::api::core::v1::PersistentVolume;
use serde_json::Value;
use slipway_kubernetes::{
    client::{Document, Dynamic, Filter, IfPermitted, Kind, Object, Objects, Reader, Submission},
    json::items,
};
use slipway_module::{Failure, text};

use self::claims::{BoundClaim, Finder};
use crate::target::CRD;

const VOLUME: Kind = Kind::of::<PersistentVolume>();

/// Takes each write with its predicted result, and returns a warning for it if it loses data.
pub(crate) fn warnings(
    reader: &Reader,
    writes: &[(&Submission, &Value)],
) -> Result<Vec<Option<String>>, Failure> {
    let mut finder = Finder::new(reader);
    let doomed: Vec<_> = writes
        .iter()
        .map(|(it, after)| finder.claims_lost_by(it, after))
        .collect::<Result<_, _>>()?;
    let keys = doomed.iter().flatten().flatten().map(|claim| &claim.volume);
    let volumes: Objects<Dynamic> = reader.get_all_of(VOLUME, keys).if_permitted()?;
    let each = writes.iter().zip(&doomed).map(|((submission, after), claims)| {
        let Some(object) = submission.base.as_deref() else { return Ok(None) };
        let of_object = if submission.is_deletion() {
            lost_with(reader, object)?
        } else {
            reclaimed(object, after)
        };
        let losses: Vec<String> =
            of_object.into_iter().chain(describe(claims.as_deref(), &volumes)).collect();
        let verb = if submission.is_deletion() { "Deleting" } else { "Changing" };
        Ok((!losses.is_empty())
            .then(|| format!("{verb} {} {}.", object.subject(), losses.join(". It also "))))
    });
    each.collect()
}

fn describe(claims: Option<&[BoundClaim]>, volumes: &Objects<Dynamic>) -> Option<String> {
    let Some(claims) = claims else {
        return Some("may erase the data of claims, which this account may not list".to_owned());
    };
    let is_erased = |claim: &&BoundClaim| {
        !volumes.is_known() || volumes.get(&claim.volume).is_some_and(|it| erases_data(&it.body))
    };
    let erased: Vec<&BoundClaim> = claims.iter().filter(is_erased).collect();
    let names = text::named("claim", erased.iter().map(|it| &it.key));
    let of_volumes = text::named("volume", erased.iter().map(|it| &it.volume));
    (!erased.is_empty()).then(|| {
        if volumes.is_known() {
            format!("erases the data of {names}: the reclaim policy of {of_volumes} is not Retain")
        } else {
            format!("may erase the data of {names}: this account may not read the reclaim policy of {of_volumes}")
        }
    })
}

fn erases_data(volume: &Value) -> bool {
    volume["spec"]["persistentVolumeReclaimPolicy"] != "Retain"
}

/// The controller acts on a new reclaim policy as soon as the volume has no claim.
fn reclaimed(object: &Document, after: &Value) -> Option<String> {
    let is_released = object.kind().id() == VOLUME.id()
        && matches!(object.json()["status"]["phase"].as_str(), Some("Released" | "Failed"));
    (is_released && erases_data(after) && !erases_data(object.json())).then(|| {
        "erases its data: it is Released, and its reclaim policy is no longer Retain".to_owned()
    })
}

/// What a deletion loses besides claims.
fn lost_with(reader: &Reader, object: &Document) -> Result<Option<String>, Failure> {
    let spec = &object.json()["spec"];
    if object.kind().id() == VOLUME.id() {
        let is_erased = erases_data(object.json()) && spec["claimRef"]["uid"].is_string();
        return Ok(is_erased.then(|| {
            "erases its data once no claim uses it: its reclaim policy is not Retain".to_owned()
        }));
    }
    // Any other version needs the conversion webhook, which may have gone with its operator.
    let served = items(&spec["versions"]).iter().filter(|it| it["served"] == true);
    let version = served.max_by_key(|it| it["storage"] == true);
    let Some(version) = version.filter(|_| object.kind().id() == CRD) else { return Ok(None) };
    let api_version = format!("{}/{}", text::plain(&spec["group"]), text::plain(&version["name"]));
    let Some(kind) = reader.discover(&api_version, &text::plain(&spec["names"]["kind"]))? else {
        return Ok(None);
    };
    let Ok(all) = reader.list_of::<Document>(kind, Filter::default()) else {
        return Ok(Some(format!("deletes every {}, if there are any", kind.name)));
    };
    let names = text::all_of(all.iter().map(Object::key));
    Ok((!names.is_empty()).then(|| format!("deletes every {}: {names}", kind.name)))
}
