//! Creating a template or a cluster exactly once, although Magnum lets names repeat and takes no id
//! from its caller.

use std::{thread, time::Duration};

use serde_json::Value;
use slipway_module::Outcome;
use slipway_rest::{Error, Request};

use super::{
    Reader,
    operation::{INSTALL_TIMEOUT, await_start, comes_true},
    write::{Written, delete, failure, now},
};

/// A cluster is in no list until the conductor has taken it up. One that an interrupted run asked
/// for shows within this time, unless the conductor is behind.
const UNLISTED_TIME: Duration = Duration::from_secs(2);

pub(super) fn template(reader: &Reader, name: &str, fields: &Value) -> Written {
    let namesakes = || {
        let templates = reader.templates()?.into_iter();
        let own = templates.filter(|template| {
            template.name == name && reader.is_own(template.project_id.as_ref())
        });
        Ok::<Vec<_>, Error>(own.map(|template| template.uuid).collect())
    };
    let request = Request::post(
        format!("create cluster template {name}"),
        "v1/clustertemplates",
        fields.clone(),
    );
    let id = match post(reader, &request)? {
        Ok(id) => id,
        Err(doubt) => {
            return await_start(&request.action, Some(doubt), || Ok(!namesakes()?.is_empty()));
        }
    };
    if namesakes().is_ok_and(|ids| ids.first().is_some_and(|first| *first != id)) {
        now(
            reader,
            &delete(
                format!("delete the duplicate template {id}"),
                &format!("clustertemplates/{id}"),
            ),
        )?;
        return Err(Outcome::Raced);
    }
    Ok(())
}

pub(super) fn cluster(reader: &mut Reader, name: &str, fields: &Value) -> Written {
    let oldest = |reader: &Reader| {
        let named = reader.clusters_named(name)?.into_iter();
        Ok::<_, Error>(
            named.filter(|cluster| !cluster.status.is_going()).map(|cluster| cluster.uuid).next(),
        )
    };
    thread::sleep(UNLISTED_TIME);
    if oldest(reader).map_err(|error| Outcome::Failed(error.into()))?.is_some() {
        return Err(Outcome::Raced);
    }

    let request = Request::post(format!("create cluster {name}"), "v1/clusters", fields.clone());
    let posted = post(reader, &request)?;
    reader.sent.work = true;
    let (mut id, doubt) = posted.map_or_else(|doubt| (None, Some(doubt)), |id| (Some(id), None));
    // First comes a 404, and then a cluster without node groups, whose node_count is 0.
    await_start(&request.action, doubt, || {
        id = id.take().map_or_else(|| oldest(reader), |id| Ok(Some(id)))?;
        let cluster = id.as_ref().map(|id| reader.cluster_by_id(id)).transpose()?.flatten();
        Ok(cluster.is_some_and(|cluster| {
            cluster.default_workers().is_some() || cluster.status.is_failure()
        }))
    })?;

    let first = oldest(reader).ok().flatten().or(id.clone());
    reader.known_cluster.replace(first.clone());
    match id.filter(|id| Some(id) != first.as_ref()) {
        Some(id) => withdraw(reader, name, &id),
        None => Ok(()),
    }
}

/// Another run asked first. Ours is seconds old, and nobody has been told its id.
fn withdraw(reader: &mut Reader, name: &str, id: &str) -> Written {
    let request = delete(format!("delete the duplicate cluster {id}"), &format!("clusters/{id}"));
    // After the time-out the driver has been interrupted, and will make nothing more.
    comes_true(INSTALL_TIMEOUT, || {
        Ok(reader.cluster_by_id(id)?.is_none_or(|cluster| !cluster.is_being_installed()))
    })?;
    reader.service.call(&request).map_err(|error| Outcome::FailedPartway(error.into()))?;
    await_start(&request.action, None, || {
        Ok(reader.cluster_by_id(id)?.is_none_or(|cluster| cluster.status.is_going()))
    })?;
    reader.warnings.push(format!(
        "Another run created cluster {name} at the same time. This one's, {id}, is being deleted."
    ));
    Ok(())
}

/// The new object's id, or the error of a request that may have been carried out all the same.
fn post(reader: &Reader, request: &Request) -> Result<Result<String, Error>, Outcome> {
    match reader.service.call(request) {
        Ok(reply) => Ok(reply
            .json::<Value>()
            .ok()
            .and_then(|body| Some(body["uuid"].as_str()?.to_owned()))
            .ok_or_else(|| {
                let mut garbled = reply.garbled();
                garbled.in_doubt = true;
                garbled
            })),
        Err(error) if error.in_doubt => Ok(Err(error)),
        Err(error) => Err(failure(error)),
    }
}
