//! A blocking client for the API server. tokio stays inside this module.

pub(crate) mod admission;
mod connect;
mod discovery;
mod error;
pub(crate) mod extensions;
mod feed;
mod object;
mod query;
mod raw;
mod reader;
mod replace;
mod throttle;
mod transport;
mod write;

use std::time::Duration;

use slipway_module::{Api, Failure, schema::Format};

#[cfg(test)]
pub(crate) use self::write::Operation;
use self::{
    connect::{Config, Connection},
    transport::Transport,
};
pub(crate) use self::{
    error::IfPermitted,
    extensions::{ClusterOperator, ClusterVersion},
    object::{Key, Object, Objects},
    query::Filter,
    raw::{Partial, Raw},
    reader::Reader,
    replace::Replacement,
    write::Write,
};

/// The field manager of every write. Its entries in `managedFields` say which labels are ours.
pub(crate) const FIELD_MANAGER: &str = "slipway";

/// The most requests in flight at once.
const CONCURRENCY: usize = 20;

pub(crate) struct Cluster {
    reader: Reader,
}

impl Api for Cluster {
    const GROUP: &'static str = "k8s";
    const FORMATS: &'static [Format] = crate::values::FORMATS;

    type Options = Connection;
    type Reader = Reader;

    fn connect(options: Connection) -> Result<Self, Failure> {
        let config = Config::resolve(&options)?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| Failure::new(format!("Cannot set up networking: {error}.")))?;
        let namespace = config.namespace.clone();
        Ok(Self { reader: Reader::new(runtime, Transport::new(config)?, namespace) })
    }

    fn reader(&self) -> &Reader {
        &self.reader
    }

    fn await_change(&mut self, limit: Duration) -> Result<bool, Failure> {
        self.reader.await_change(limit)
    }

    fn forget(&mut self) {
        self.reader.forget();
    }

    fn warnings(&self) -> Vec<String> {
        self.reader.transport.warnings()
    }
}
