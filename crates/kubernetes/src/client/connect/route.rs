//! Connects to the server, directly or through a proxy, and then starts TLS.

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
use slipway_http::{Tls, host_of};
use tokio::net::TcpStream;
use tower::{BoxError, ServiceExt, util::BoxCloneSyncService};

use super::Config;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) type Route = HttpsConnector<Underlay>;
/// The connection underneath the server's TLS. It has its own TLS if the proxy is `https://`.
type Underlay = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

pub(super) fn to(config: &Config, tls: &Tls) -> Result<Route, String> {
    let tls = Arc::new(tls.config()?);
    let name = config.cluster.tls_server_name.get().unwrap_or(host_of(&config.server));
    encrypted(underlay(config, &tls)?, &tls, name)
}

fn encrypted<C>(
    plain: C,
    tls: &Arc<ClientConfig>,
    name: &str,
) -> Result<HttpsConnector<C>, String> {
    let name = ServerName::try_from(name.to_owned())
        .map_err(|_| format!("{name} is not a valid host name"))?;
    Ok(HttpsConnector::new(plain, tls.clone(), false, Arc::new(FixedServerNameResolver::new(name))))
}

fn underlay(config: &Config, tls: &Arc<ClientConfig>) -> Result<Underlay, String> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));

    let Some(url) = &config.proxy else {
        return Ok(boxed(tcp.map_response(MaybeHttpsStream::Http)));
    };
    let proxy = Matcher::builder().all(url.to_string()).build().intercept(&config.server);
    match (proxy, url.scheme_str()) {
        (Some(proxy), Some("http" | "https")) => {
            let tunnel = Tunnel::new(proxy.uri().clone(), encrypted(tcp, tls, host_of(url))?);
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
    C: tower::Service<Uri, Response = MaybeHttpsStream<TokioIo<TcpStream>>>
        + Clone
        + Send
        + Sync
        + 'static,
    C::Error: Into<BoxError>,
    C::Future: Send,
{
    BoxCloneSyncService::new(connector.map_err(Into::into))
}
