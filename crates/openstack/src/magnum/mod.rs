//! The client for Magnum's API.

mod condition;
mod driver;
mod fields;
mod lookup;
mod model;
mod operation;
mod other_services;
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
    lookup::{BRIEF_GRACE, ambiguous, is_id},
    model::{Cluster, Group, Template},
    operation::{Effect, Operation},
    other_services::Server,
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
