//! The API of one workspace. It has no operations to follow and no preconditions: a write is taken
//! at once, and shows in the resource later.

mod collection;
mod iam;
mod offer;
mod options;
mod reader;
mod snapshot;
mod write;

use std::time::Duration;

use slipway_module::{Api, Failure, schema::Format};
use slipway_rest::Pace;

pub(crate) use self::{
    collection::Collection, offer::Offer, reader::Reader, snapshot::Snapshot, write::Write,
};
use crate::values;

pub(crate) struct PowerVs {
    reader: Reader,
    pace: Pace,
}

impl Api for PowerVs {
    const GROUP: &'static str = "powervs";
    const FORMATS: &'static [Format] = values::FORMATS;

    type Options = options::Connection;
    type Reader = Reader;

    fn connect(options: Self::Options) -> Result<Self, Failure> {
        Ok(Self { reader: Reader::connect(&options)?, pace: Pace::default() })
    }

    fn reader(&self) -> &Reader {
        &self.reader
    }

    fn await_change(&mut self, limit: Duration) -> Result<bool, Failure> {
        let is_due = self.pace.rest(limit);
        self.reader.ledger.holds.lift_lapsed();
        Ok(is_due)
    }
}
