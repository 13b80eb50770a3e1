//! The play that a task belongs to, which decides whose broker the task uses.

use std::{env, path::PathBuf, sync::OnceLock};

use serde::Deserialize;
use serde_json::Value;

use crate::{Failure, boolean};

/// The action plugin sends this argument only to a binary that runs beside the playbook.
const ARGUMENT: &str = "_play";
const SWITCH: &str = "SLIPWAY_BROKER";

static CURRENT: OnceLock<Play> = OnceLock::new();

#[derive(Deserialize)]
pub struct Play {
    pub id: String,
    /// The process of the playbook.
    pub pid: i32,
    /// A path that exists only as long as the play runs, if there is one.
    pub witness: Option<PathBuf>,
    /// The playbook's private temporary folder.
    pub folder: PathBuf,
}

impl Play {
    /// `None` if the task is to share nothing with other tasks.
    pub fn current() -> Option<&'static Self> {
        CURRENT.get()
    }
}

pub(crate) fn take_from(options: &mut Value) -> Result<(), Failure> {
    let given = options.as_object_mut().and_then(|all| all.shift_remove(ARGUMENT));
    if let Some(play) = given.and_then(|it| serde_json::from_value(it).ok())
        && is_broker_wanted()?
    {
        CURRENT.get_or_init(|| play);
    }
    Ok(())
}

fn is_broker_wanted() -> Result<bool, Failure> {
    let setting = env::var_os(SWITCH).unwrap_or_default();
    match setting.to_string_lossy().trim() {
        "" => Ok(true),
        text => boolean(&text.into())
            .ok_or_else(|| Failure::new(format!("{SWITCH} is {text:?}. Set it to true or false."))),
    }
}
