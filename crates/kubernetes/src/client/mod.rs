//! A blocking client for the API server. tokio stays inside this module.

pub mod admission;
mod cache;
mod cache_entry;
mod connect;
mod discovery;
mod dynamic;
mod error;
mod fetcher;
mod key;
mod kind;
mod object;
mod object_type;
mod objects;
mod query;
mod reader;
mod replace;
mod sender;
mod throttle;
mod transport;
mod write;

pub use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use slipway_module::{Api, Failure, Ledger, Watch, schema::Format};

use self::{connect::Config, fetcher::Fetcher, transport::Transport};
pub use self::{
    connect::Connection,
    dynamic::Dynamic,
    error::IfPermitted,
    key::Key,
    kind::Kind,
    object::{Object, Typed},
    objects::Objects,
    query::Filter,
    reader::Reader,
    replace::Replacement,
    write::{Operation, Write},
};

/// The field manager of every write. Its entries in `managedFields` say which labels are ours.
pub const FIELD_MANAGER: &str = "slipway";

/// The maximum number of concurrent requests.
const CONCURRENCY: usize = 20;

pub struct Cluster {
    reader: Reader,
}

impl Api for Cluster {
    const GROUP: &'static str = "k8s";
    const FORMATS: &'static [Format] = crate::values::FORMATS;

    type Options = Connection;
    type Reader = Reader;
    /// The reply to a write is the stored object, which goes straight into the cache.
    type Receipt = ();

    fn connect(options: Connection, _: Ledger<()>) -> Result<Self, Failure> {
        let config = Config::resolve(&options)?;
        let namespace = config.namespace.clone();
        Ok(Self { reader: Reader::new(Fetcher::new(Transport::new(config)?)?, namespace) })
    }

    fn reader(&self) -> &Reader {
        &self.reader
    }

    fn watch(&mut self) -> Option<&mut dyn Watch> {
        Some(&mut self.reader.fetcher)
    }

    fn clear_cache(&mut self) {
        self.reader.fetcher.cache.clear();
    }
}
