//! The client for Google's APIs, which accept a write immediately and carry it out in an operation.

mod error;
mod operation;
mod own_operation;
mod reader;
mod write;

use slipway_module::{Api, Failure, Ledger, schema::Format};

use self::own_operation::StartedOperation;
pub(crate) use self::{
    error::{ENABLING_GRACE, reason},
    operation::Operation,
    own_operation::OwnOperation,
    reader::{Host, Reader},
    write::{Follow, Write},
};
use crate::{auth::Connection, values};

pub(crate) struct Google(Reader);

impl Api for Google {
    const GROUP: &'static str = "gcp";
    const FORMATS: &'static [Format] = values::FORMATS;

    type Options = Connection;
    type Reader = Reader;
    type Receipt = StartedOperation;

    fn connect(options: Connection, ledger: Ledger<StartedOperation>) -> Result<Self, Failure> {
        Reader::connect(&options, ledger).map(Self)
    }

    fn reader(&self) -> &Reader {
        &self.0
    }
}
