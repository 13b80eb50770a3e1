//! Google's APIs. They accept a write at once, and carry it out in an operation.

mod error;
mod operation;
mod reader;
mod work;
mod write;

use std::time::Duration;

use slipway_module::{Api, Failure, schema::Format};
use slipway_rest::Pace;

pub(crate) use self::{
    error::{ENABLING_GRACE, reason},
    operation::Operation,
    reader::{Host, Reader},
    work::Work,
    write::{Follow, Write},
};
use crate::{auth::Connection, values};

pub(crate) struct Google {
    reader: Reader,
    pace: Pace,
}

impl Api for Google {
    const GROUP: &'static str = "gcp";
    const FORMATS: &'static [Format] = values::FORMATS;

    type Options = Connection;
    type Reader = Reader;

    fn connect(options: Connection) -> Result<Self, Failure> {
        Ok(Self { reader: Reader::connect(&options)?, pace: Pace::default() })
    }

    fn reader(&self) -> &Reader {
        &self.reader
    }

    fn await_change(&mut self, limit: Duration) -> Result<bool, Failure> {
        let is_due = self.pace.rest(limit);
        self.reader.ledger.get_mut().holds.lift_lapsed();
        Ok(is_due)
    }

    fn warnings(&self) -> Vec<String> {
        self.reader.warnings.clone()
    }
}
