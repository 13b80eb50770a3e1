//! What each module wants done to one object.

mod deletion;
mod json_patch;
mod presence;
mod scale;

use std::rc::Rc;

use serde_json::Value;
use slipway_kubernetes::client::{Document, Object, Submission};

pub(crate) use self::{
    deletion::{DeleteOptions, Deletion},
    json_patch::JsonPatch,
    presence::{Method, Presence, WriteOptions},
    scale::Scaling,
};
use crate::target::Target;

pub(crate) trait Intent {
    /// `tag` goes into the submissions.
    fn decide(&self, tag: usize, target: &Target, stored: Option<&Rc<Document>>) -> Decision;

    /// Whether the object is meant to be gone.
    fn removes(&self) -> bool {
        false
    }

    /// Whether `wait` applies to the object.
    fn awaits(&self, _: &Target) -> bool {
        true
    }
}

pub(crate) enum Decision {
    /// The task does not apply to the object, for this reason.
    Skip(Skip),
    /// The object is as it should be.
    Keep,
    Refuse(String),
    /// Something that an earlier task could create does not exist.
    Lack(String),
    /// Send the first of these that passes a dry run, unless that shows no change.
    Try(Vec<Submission>),
    /// Send this, which leads to that object.
    Send(Box<Submission>, Value),
}

#[derive(Clone)]
pub(crate) enum Skip {
    /// As the task asked.
    Quietly(String),
    WithWarning(String),
}

fn without_namespace(target: &Target) -> Decision {
    Decision::Refuse(format!("The {} has no namespace. Set namespace.", target.subject()))
}

/// For a task that only changes existing objects.
fn not_found(target: &Target) -> Decision {
    if !target.is_served {
        Decision::Lack(target.why_unserved())
    } else if target.lacks_namespace() {
        without_namespace(target)
    } else {
        Decision::Lack(format!(
            "The {} does not exist. Check its name and namespace.",
            target.subject()
        ))
    }
}

/// Refuses an object that is not the one that the user's own preconditions describe.
fn unexpected(
    target: &Target,
    stored: Option<&Document>,
    uid: Option<&str>,
    version: Option<&str>,
) -> Option<Decision> {
    let fields = [
        ("uid", uid, stored.map(Document::uid)),
        ("resourceVersion", version, stored.and_then(Document::version)),
    ];
    fields.into_iter().find_map(|(field, expected, actual)| {
        let expected = expected.filter(|it| !it.is_empty() && Some(*it) != actual)?;
        Some(Decision::Refuse(format!(
            "The task expects {} to have the {field} {expected}, but {}. Read the object again, or \
             leave {field} out.",
            target.subject(),
            actual.map_or("it does not exist".to_owned(), |actual| format!("it has {actual}")),
        )))
    })
}
