//! Google's APIs. They accept a write at once, and carry it out in an operation.

mod error;
mod operation;
mod reader;
mod work;
mod write;

use slipway_module::{Api, Failure, Ledger, schema::Format};

use self::work::Started;
pub(crate) use self::{
    error::{ENABLING_GRACE, reason},
    operation::Operation,
    reader::{Host, Reader},
    work::Work,
    write::{Follow, Write},
};
use crate::{auth::Connection, values};

pub(crate) struct Google(Reader);

impl Api for Google {
    const GROUP: &'static str = "gcp";
    const FORMATS: &'static [Format] = values::FORMATS;

    type Options = Connection;
    type Reader = Reader;
    type Receipt = Started;

    fn connect(options: Connection, ledger: Ledger<Started>) -> Result<Self, Failure> {
        Reader::connect(&options, ledger).map(Self)
    }

    fn reader(&self) -> &Reader {
        &self.0
    }
}
