//! Magnum's API.

mod condition;
mod create;
mod driver;
mod fields;
mod model;
mod neighbours;
mod operation;
mod reader;
mod status;
mod version;
mod write;

use std::time::Duration;

use slipway_module::{Api, Failure, schema::Format};
use slipway_rest::Pace;

pub(crate) use self::{
    driver::{Autoscaler, Driver, ExtraGroups, Masters, ServerNames, VersionSource},
    fields::{json_patch, with_api_fields},
    model::{Cluster, Group, Template},
    neighbours::Server,
    operation::{Effect, Operation},
    reader::{Reader, Sent, is_id, only_one},
    status::Status,
    version::{Feature, Version},
    write::{Write, delete, patch},
};
use crate::cloud::Connection;

pub(crate) struct Magnum {
    reader: Reader,
    pace: Pace,
}

impl Api for Magnum {
    const GROUP: &'static str = "openstack";
    const FORMATS: &'static [Format] = &[];

    type Options = Connection;
    type Reader = Reader;

    fn connect(options: Connection) -> Result<Self, Failure> {
        Ok(Self { reader: Reader::connect(&options)?, pace: Pace::default() })
    }

    fn reader(&self) -> &Reader {
        &self.reader
    }

    fn await_change(&mut self, limit: Duration) -> Result<bool, Failure> {
        Ok(self.pace.rest(limit))
    }

    fn warnings(&self) -> Vec<String> {
        self.reader.warnings.clone()
    }
}
