//! How a volume may be mounted.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[schemars(extend("x-synonyms" = {
    "RWO": "ReadWriteOnce",
    "ROX": "ReadOnlyMany",
    "RWX": "ReadWriteMany",
    "RWOP": "ReadWriteOncePod",
}))]
pub enum AccessMode {
    ReadWriteOnce,
    ReadOnlyMany,
    ReadWriteMany,
    ReadWriteOncePod,
}

pub type AccessModes = BTreeSet<AccessMode>;

pub fn check_access_modes(modes: Option<&AccessModes>) -> Result<(), &'static str> {
    match modes {
        Some(modes) if modes.len() > 1 && modes.contains(&AccessMode::ReadWriteOncePod) => {
            Err("ReadWriteOncePod cannot be combined with other access_modes")
        }
        _ => Ok(()),
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum VolumeMode {
    #[default]
    Filesystem,
    Block,
}
