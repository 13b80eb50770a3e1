//! Reads the objects of many targets with few requests.

use std::{collections::BTreeMap, rc::Rc};

use http::StatusCode;
use slipway_kubernetes::client::{Document, Key, Kind, Reader};
use slipway_module::Failure;

use crate::target::Target;

/// The object if it exists, or why it cannot be read.
type Stored = Result<Option<Rc<Document>>, String>;

/// An outage fails the whole read.
pub(super) fn read(reader: &Reader, wanted: &[(&Target, Key)]) -> Result<Vec<Stored>, Failure> {
    let mut by_kind = BTreeMap::<_, (Kind, Vec<&Key>)>::new();
    for (Target { kind, .. }, key) in wanted {
        by_kind.entry((kind.api_version, kind.name)).or_insert((*kind, Vec::new())).1.push(key);
    }
    let of_kind = |(kind, keys): &(Kind, Vec<&Key>)| {
        reader.get_all_of::<Document>(*kind, keys.iter().copied())
    };
    match reader.together(|| Ok(by_kind.values().try_for_each(|it| of_kind(it).map(drop))?)) {
        Err(outage) if outage.is_transient() => return Err(outage),
        // Any other error comes again below, for the objects that it concerns.
        _ => {}
    }
    let found: BTreeMap<_, _> = by_kind.iter().map(|(id, it)| (*id, of_kind(it))).collect();
    let each = wanted.iter().map(|(target, key)| {
        let stored = match &found[&(target.kind.api_version, target.kind.name)] {
            Ok(all) => Ok(all.get_shared(key)),
            // An account may be allowed to read an object, but not to list its kind.
            Err(error) if error.is(StatusCode::FORBIDDEN) => {
                reader.get_all_of(target.kind, [key]).map(|it| it.get_shared(key))
            }
            Err(error) => Err(error.clone()),
        };
        match stored {
            Err(error) if error.is_transient() => Err(error.into()),
            // The task has deleted the kind itself.
            Err(error)
                if target.has_definition_of_kind
                    && error.cause.code() == Some(StatusCode::NOT_FOUND) =>
            {
                Ok(Ok(None))
            }
            stored => Ok(stored.map_err(|error| error.to_string())),
        }
    });
    each.collect()
}
