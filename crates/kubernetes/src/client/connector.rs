//! kube's client on a connector of our own: kube's leaves Nagle's algorithm on, which stalls each
//! connection for about 40 ms.

use std::time::Duration;

use http::Uri;
use hyper_util::{
    client::{
        legacy::{
            self,
            connect::{
                HttpConnector,
                proxy::{SocksV5, Tunnel},
            },
        },
        proxy::matcher::Matcher,
    },
    rt::{TokioExecutor, TokioIo},
};
use kube::{
    Client, Config,
    client::{AuthError, ConfigExt},
};
use slipway_module::Failure;
use tokio::net::TcpStream;
use tower::{BoxError, ServiceBuilder, ServiceExt, util::BoxCloneSyncService};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

type Connector = BoxCloneSyncService<Uri, TokioIo<TcpStream>, BoxError>;

pub(super) fn client(config: &Config, no_proxy: Option<&str>) -> Result<Client, Failure> {
    let unusable = |error| {
        Failure::new(format!("Cannot use the connection's settings: {}.", without_output(&error)))
    };
    let tls = config.rustls_https_connector_with_connector(connector(config, no_proxy)?);
    let pool = legacy::Builder::new(TokioExecutor::new()).build(tls.map_err(unusable)?);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer().map_err(unusable)?)
        .layer(config.extra_headers_layer().map_err(unusable)?)
        .map_err(BoxError::from)
        .service(pool);
    Ok(Client::new(service, &config.default_namespace))
}

/// kube's messages quote what a credential plugin printed, which is the credential.
pub(super) fn without_output(error: &kube::Error) -> String {
    match error {
        kube::Error::Auth(AuthError::AuthExecRun { cmd, out }) => format!(
            "the credential plugin {cmd} failed ({}): {}",
            out.status,
            String::from_utf8_lossy(&out.stderr).trim(),
        ),
        kube::Error::Auth(AuthError::AuthExecParse(_)) => {
            "the credential plugin did not print an ExecCredential".to_owned()
        }
        other => other.to_string(),
    }
}

fn connector(config: &Config, no_proxy: Option<&str>) -> Result<Connector, Failure> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));

    let Some(proxy_url) = &config.proxy_url else { return Ok(boxed(tcp)) };
    if !matches!(proxy_url.scheme_str(), Some("http" | "socks5" | "socks5h")) {
        return Err(Failure::new("The proxy's URL must start with http:// or socks5://."));
    }
    let matcher = Matcher::builder().all(proxy_url.to_string()).no(no_proxy.unwrap_or_default());
    let Some(proxy) = matcher.build().intercept(&config.cluster_url) else { return Ok(boxed(tcp)) };

    Ok(if proxy_url.scheme_str() == Some("http") {
        let tunnel = Tunnel::new(proxy.uri().clone(), tcp);
        boxed(proxy.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth))
    } else {
        let socks = SocksV5::new(proxy.uri().clone(), tcp);
        boxed(match proxy.raw_auth() {
            Some((user, password)) => socks.with_auth(user.to_owned(), password.to_owned()),
            None => socks,
        })
    })
}

fn boxed<C>(connector: C) -> Connector
where
    C: tower::Service<Uri, Response = TokioIo<TcpStream>> + Clone + Send + Sync + 'static,
    C::Error: Into<BoxError>,
    C::Future: Send,
{
    BoxCloneSyncService::new(connector.map_err(Into::into))
}
