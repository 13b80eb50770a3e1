//! A blocking client for the API server. tokio stays inside this module.

pub mod admission;
mod batch;
mod cache;
mod cache_entry;
mod connect;
mod discovery;
mod document;
mod dynamic;
mod error;
mod fetcher;
mod key;
mod kind;
mod log;
mod node_stats;
mod object;
mod object_type;
mod objects;
mod pod;
mod prefetch;
mod query;
mod reader;
mod replace;
mod reply;
mod secret_text;
mod sender;
mod submission;
mod submitter;
mod throttle;
mod transport;
mod write;

use std::collections::HashMap;

pub use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use slipway_module::{Api, Failure, Ledger, Watch, schema::Format};

use self::{connect::Config, fetcher::Fetcher, transport::Transport};
pub use self::{
    connect::Connection,
    document::Document,
    dynamic::Dynamic,
    error::IfPermitted,
    key::Key,
    kind::Kind,
    log::LogOptions,
    object::{Object, Typed},
    objects::Objects,
    pod::{Pod, PodSpec},
    query::{Filter, field_equals},
    reader::Reader,
    replace::Replacement,
    reply::{Answer, Reason, Receipt, Refusal, Reply},
    submission::{PatchType, Submission, Verb},
    write::{Operation, Write},
};

/// The field manager of every write. Its entries in `managedFields` say which labels are ours.
pub const FIELD_MANAGER: &str = "slipway";

/// The maximum number of concurrent requests.
const CONCURRENCY: usize = 20;

pub struct Cluster {
    reader: Reader,
    /// How many races each submission has lost, by its tag.
    lost_races: HashMap<usize, usize>,
}

impl Api for Cluster {
    const GROUP: &'static str = "k8s";
    const FORMATS: &'static [Format] = crate::values::FORMATS;

    type Options = Connection;
    type Reader = Reader;
    /// Only a `Submission` leaves one. The reply to a `Write` goes straight into the cache.
    type Receipt = Receipt;

    fn connect(options: Connection, ledger: Ledger<Receipt>) -> Result<Self, Failure> {
        let config = Config::resolve(&options)?;
        let namespace = config.namespace.clone();
        let reader = Reader::new(Fetcher::new(Transport::new(config)?)?, namespace, ledger);
        Ok(Self { reader, lost_races: HashMap::new() })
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
