//! The kubelets' statistics, which the API server passes on.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use http::Request;
use k8s_openapi::api::core::v1::Node;
use serde::de::DeserializeOwned;
use slipway_http::Error;

use super::{CONCURRENCY, Key, Kind, Reader, transport::built};

/// The API server itself tries for 30 s to reach a node that is down.
const TIMEOUT: Duration = Duration::from_secs(10);

impl Reader {
    /// Reads `/stats/summary` of each node, in order. A node is asked only once, so that one which
    /// is down costs little time. This is not cached, so do not call it inside `together`.
    pub fn node_stats<T: DeserializeOwned>(&self, nodes: &[&str]) -> Vec<Result<T, Error>> {
        let read = async |node: &&str| {
            let path = Kind::of::<Node>().path(&Key::global(node));
            let request = built(Request::get(format!("{path}/proxy/stats/summary")), Vec::new());
            let action = format!("read the statistics of node {node}");
            let body = self.fetcher.transport.send_once(&action, request, TIMEOUT).await?;
            serde_json::from_slice(&body).map_err(|_| Error::garbled(&action))
        };
        self.fetcher.runtime.block_on(stream::iter(nodes).map(read).buffered(CONCURRENCY).collect())
    }
}
