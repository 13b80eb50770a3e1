//! Magnum's API.

mod condition;
mod driver;
mod fields;
mod lookup;
mod model;
mod neighbours;
mod operation;
mod reader;
mod receipt;
mod status;
mod version;
mod write;

use slipway_module::{Api, Failure, Ledger, schema::Format};

use self::receipt::Receipt;
pub(crate) use self::{
    driver::{Autoscaler, Driver, ExtraGroups, Masters, ServerNames, VersionSource},
    fields::{json_patch, with_api_fields},
    lookup::{MOMENT, ambiguous, is_id},
    model::{Cluster, Group, Template},
    neighbours::Server,
    operation::{Effect, Operation},
    reader::Reader,
    receipt::Sent,
    status::Status,
    version::{Feature, Version},
    write::{Write, delete, patch},
};
use crate::cloud::Connection;

pub(crate) struct Magnum(Reader);

impl Api for Magnum {
    const GROUP: &'static str = "openstack";
    const FORMATS: &'static [Format] = &[];

    type Options = Connection;
    type Reader = Reader;
    type Receipt = Receipt;

    fn connect(options: Connection, ledger: Ledger<Receipt>) -> Result<Self, Failure> {
        Reader::connect(&options, ledger).map(Self)
    }

    fn reader(&self) -> &Reader {
        &self.0
    }
}
