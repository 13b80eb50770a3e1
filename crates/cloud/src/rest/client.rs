//! Sends one request with its timeout and retries, and follows the redirects that are safe.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    env,
    time::Duration,
};

use http::{Method, Response, StatusCode, Uri, header, uri::Authority};
use serde_json::Value;
use slipway_broker::Link;
use slipway_http::{Cause, Error, LoadedTls, Rejection, Route, SendError, Tls, retry};
use slipway_module::{clock, secret};
use ureq::{Agent, Proxy};

use super::{Reply, Request, direct, proxy, relay::Relay};

const MAX_REDIRECTS: usize = 3;

pub struct Client {
    tls: Tls,
    timeout: Duration,
    /// Extracts the API's message from the body of an error reply.
    explain: fn(&Value) -> Option<String>,
    loaded_tls: OnceCell<Result<LoadedTls, String>>,
    /// One agent per origin, with its proxy and its open connection.
    agents: RefCell<HashMap<(String, bool), Agent>>,
    relay: Option<Relay>,
}

impl Client {
    pub fn new(tls: Tls, timeout: Duration, explain: fn(&Value) -> Option<String>) -> Self {
        let (loaded_tls, agents) = Default::default();
        Self {
            tls,
            timeout,
            explain,
            loaded_tls,
            agents,
            relay: Relay::new(clock::in_real_time(timeout)),
        }
    }

    pub fn send(&self, request: &Request) -> Result<Reply, Error> {
        retry::blocking(&request.action, request.repetition, || self.follow(request))
    }

    /// Starts a read that `work` is likely to make, so that it overlaps with the reads before it.
    pub(super) fn with_early_read<T>(&self, request: &Request, work: impl FnOnce() -> T) -> T {
        self.start_relaying(request, &request.url);
        let result = work();
        self.relay.iter().for_each(|relay| relay.cancel(request));
        result
    }

    /// Only a download is redirected to another origin, so credentials never reach another server.
    fn follow(&self, request: &Request) -> Result<Reply, Cause> {
        let mut url: Uri = request.url.parse().map_err(|_| not_a_url())?;
        for _ in 0..=MAX_REDIRECTS {
            let origin = origin_of(&url)?;
            let agent =
                self.agent(&url, &origin, request.avoids_proxies).map_err(Cause::Invalid)?;
            let reply = match self.relayed(request, &url.to_string()) {
                Some(reply) => reply.map_err(|error| error.at(&origin)),
                None => direct::exchange(&agent, request, &url, &origin),
            };
            let (head, body) = reply?.into_parts();
            tracing::debug!("{} {origin}{}: {}", request.method, url.path(), head.status);
            let location = head.headers.get(header::LOCATION).and_then(|value| value.to_str().ok());
            let keeps_method =
                request.method.is_safe() || matches!(head.status.as_u16(), 307 | 308);
            // A login page has status 200, and must not be mistaken for a successful write.
            let is_page = body.trim_ascii_start().starts_with(b"<");
            // A list of API versions has status 300, Multiple Choices.
            let is_answer = head.status.is_success() || head.status == StatusCode::MULTIPLE_CHOICES;
            match location.filter(|_| head.status.is_redirection() && keeps_method) {
                _ if is_answer && !is_page => {
                    return Ok(Reply {
                        action: request.action.clone(),
                        headers: head.headers,
                        body,
                    });
                }
                Some(location) => url = redirected(&origin, location, request.is_download)?,
                None => {
                    let rejection = Rejection::new(origin, head.status, &head.headers, &body);
                    let message = if request.is_download {
                        let what = if is_answer { "a web page" } else { head.status.as_str() };
                        Some(format!("the server answered with {what}. Check the address"))
                    } else {
                        (self.explain)(&rejection.body)
                    };
                    return Err(rejection.explained(message));
                }
            }
        }
        Err(Cause::Invalid(format!("{} redirects the request too many times", origin_of(&url)?)))
    }

    fn relayed(
        &self,
        request: &Request,
        url: &str,
    ) -> Option<Result<Response<Vec<u8>>, SendError>> {
        let relay = self.relay.as_ref()?;
        if !relay.has_started(request, url) {
            self.start_relaying(request, url)?;
        }
        relay.finish(request, url)
    }

    /// The broker does not support all that ureq does: SOCKS4, and a login in the URL.
    fn start_relaying(&self, request: &Request, url: &str) -> Option<()> {
        let (relay, identity) = self.relay.as_ref().zip(request.identity)?;
        let route = self.route_to(url).filter(|it| it.proxy.is_none() && !url.contains('@'));
        let route = route.filter(|_| request.method == Method::GET)?;
        relay.start(Link::new(route, identity), request, url)
    }

    /// `None` if it has a fault, which the request itself then reports.
    pub(super) fn route_to(&self, url: &str) -> Option<Route> {
        let url = url.parse().ok()?;
        let proxy = proxy::choose(&url, |name| env::var(name).ok()).ok()?;
        Some(Route {
            server: origin_of(&url).ok()?,
            server_name: None,
            tls: self.tls_for(&url, proxy.as_ref()).ok()?.cloned().unwrap_or_default(),
            proxy: proxy.map(|it| it.uri().to_string()),
            offers_http2: false,
        })
    }

    /// The certificates are read only if an address needs them.
    fn tls_for(&self, url: &Uri, proxy: Option<&Proxy>) -> Result<Option<&LoadedTls>, String> {
        let mut hops = proxy.map(Proxy::uri).into_iter().chain([url]);
        let load =
            || self.loaded_tls.get_or_init(|| self.tls.load()).as_ref().map_err(Clone::clone);
        hops.any(|hop| hop.scheme_str() == Some("https")).then(load).transpose()
    }

    fn agent(&self, url: &Uri, origin: &str, is_direct: bool) -> Result<Agent, String> {
        let route = (origin.to_owned(), is_direct);
        if let Some(agent) = self.agents.borrow().get(&route) {
            return Ok(agent.clone());
        }
        secret::conceal_password_in(url.authority().map_or("", Authority::as_str));
        self.tls.warn_if_unverified(url);
        let proxy = proxy::choose(url, |name| env::var(name).ok().filter(|_| !is_direct))?;
        let tls = self.tls_for(url, proxy.as_ref())?.map(LoadedTls::config).transpose()?;
        let agent = direct::agent(proxy, tls, clock::in_real_time(self.timeout));
        self.agents.borrow_mut().insert(route, agent.clone());
        Ok(agent)
    }
}

/// The scheme, host and port, without any user name or password.
fn origin_of(url: &Uri) -> Result<String, Cause> {
    let (scheme, host) = url.scheme_str().zip(url.host()).ok_or_else(not_a_url)?;
    let usual = match scheme {
        "https" => 443,
        "http" => 80,
        _ => return Err(not_a_url()),
    };
    let port = url.port_u16().filter(|port| *port != usual).map(|port| format!(":{port}"));
    Ok(format!("{scheme}://{}{}", host.to_ascii_lowercase(), port.unwrap_or_default()))
}

fn redirected(origin: &str, location: &str, may_leave: bool) -> Result<Uri, Cause> {
    let is_path = location.starts_with('/') && !location.starts_with("//");
    let url = if is_path { format!("{origin}{location}") } else { location.to_owned() };
    let url: Option<Uri> = url.parse().ok();
    match url.as_ref().and_then(|url| origin_of(url).ok()).zip(url) {
        Some((target, url)) if target == origin => Ok(url),
        Some((target, url)) if may_leave => {
            if origin.starts_with("https:") && !target.starts_with("https:") {
                return Err(Cause::Invalid(format!("{origin} redirects to {target}, without TLS")));
            }
            Ok(url)
        }
        other => Err(Cause::Invalid(format!(
            "{origin} redirects to {}, and credentials are not forwarded to another address. Use \
             that address if you trust it",
            other.map_or_else(|| "somewhere else".to_owned(), |(target, _)| target),
        ))),
    }
}

fn not_a_url() -> Cause {
    Cause::Invalid("its address is not an http or https URL".to_owned())
}
