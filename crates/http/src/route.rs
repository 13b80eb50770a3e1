//! Connects to a server, directly or through a proxy, and then starts TLS.

use std::{sync::Arc, time::Duration};

use http::Uri;
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, MaybeHttpsStream};
use hyper_util::{
    client::{
        legacy::connect::{
            HttpConnector,
            proxy::{SocksV5, Tunnel},
        },
        proxy::matcher::Matcher,
    },
    rt::TokioIo,
};
use rustls::{ClientConfig, pki_types::ServerName};
use serde::{Deserialize, Serialize};
use tokio::net::TcpStream;
use tower::{BoxError, ServiceExt, util::BoxCloneSyncService};

use crate::{LoadedTls, host_of};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Includes connecting. Many requests may be waiting for one handshake, and all can then retry.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(15);
/// How often a quiet connection is probed, and how long the probe may take. Both together are
/// shorter than the window for retries, so a request on a dead connection gets another attempt.
pub(crate) const KEEP_ALIVE: Duration = Duration::from_secs(10);

/// Everything that a connection depends on. It refers to no file and no environment variable.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Route {
    /// A URL, of which only the scheme, host and port matter.
    pub server: String,
    /// The name that the server's certificate must have, if that is not its host.
    pub server_name: Option<String>,
    pub proxy: Option<String>,
    pub tls: LoadedTls,
    pub offers_http2: bool,
}

pub(crate) type Stream = MaybeHttpsStream<Plain>;
/// The connection underneath the server's TLS. It has its own TLS if the proxy is `https://`.
type Plain = MaybeHttpsStream<TokioIo<TcpStream>>;
type Underlay = BoxCloneSyncService<Uri, Plain, BoxError>;

#[derive(Clone)]
pub(crate) struct Dialer {
    server: Uri,
    name: ServerName<'static>,
    tls: Arc<ClientConfig>,
    underlay: Underlay,
}

impl Dialer {
    pub(crate) fn new(route: &Route) -> Result<Self, String> {
        let parse = |url: &str| url.parse::<Uri>().map_err(|_| "an address is not a URL");
        let (server, tls) = (parse(&route.server)?, Arc::new(route.tls.config()?));
        let proxy = route.proxy.as_deref().map(parse).transpose()?;
        Ok(Self {
            name: server_name(route.server_name.as_deref().unwrap_or(host_of(&server)))?,
            underlay: underlay(&server, proxy.as_ref(), &tls)?,
            server,
            tls,
        })
    }

    pub(crate) async fn dial(self, offers_http2: bool) -> Result<Stream, BoxError> {
        let mut tls = Arc::unwrap_or_clone(self.tls);
        if offers_http2 {
            tls.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        }
        let stream = encrypted(self.underlay, Arc::new(tls), self.name).oneshot(self.server);
        let late = |_| Err(format!("no handshake in {} s", HANDSHAKE_TIMEOUT.as_secs()).into());
        tokio::time::timeout(HANDSHAKE_TIMEOUT, stream).await.unwrap_or_else(late)
    }
}

fn server_name(name: &str) -> Result<ServerName<'static>, String> {
    ServerName::try_from(name.to_owned()).map_err(|_| format!("{name} is not a valid host name"))
}

fn encrypted<C>(plain: C, tls: Arc<ClientConfig>, name: ServerName<'static>) -> HttpsConnector<C> {
    HttpsConnector::new(plain, tls, false, Arc::new(FixedServerNameResolver::new(name)))
}

fn underlay(
    server: &Uri,
    proxy: Option<&Uri>,
    tls: &Arc<ClientConfig>,
) -> Result<Underlay, String> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.set_keepalive(Some(KEEP_ALIVE));
    tcp.set_keepalive_interval(Some(KEEP_ALIVE));
    #[cfg(target_os = "linux")]
    tcp.set_tcp_user_timeout(Some(2 * KEEP_ALIVE));

    let Some(url) = proxy else { return Ok(boxed(tcp.map_response(MaybeHttpsStream::Http))) };
    let proxy = Matcher::builder().all(url.to_string()).build().intercept(server);
    match (proxy, url.scheme_str()) {
        (Some(proxy), Some("http" | "https")) => {
            let to_proxy = encrypted(tcp, tls.clone(), server_name(host_of(url))?);
            let tunnel = Tunnel::new(proxy.uri().clone(), to_proxy);
            Ok(boxed(proxy.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth)))
        }
        (Some(proxy), Some("socks5" | "socks5h")) => {
            let mut socks = SocksV5::new(proxy.uri().clone(), tcp);
            if let Some((user, password)) = proxy.raw_auth() {
                socks = socks.with_auth(user.to_owned(), password.to_owned());
            }
            Ok(boxed(socks.map_response(MaybeHttpsStream::Http)))
        }
        _ => Err("the proxy's URL must start with http://, https:// or socks5://".to_owned()),
    }
}

fn boxed<C>(connector: C) -> Underlay
where
    C: tower::Service<Uri, Response = Plain> + Clone + Send + Sync + 'static,
    C::Error: Into<BoxError>,
    C::Future: Send,
{
    BoxCloneSyncService::new(connector.map_err(Into::into))
}
