//! An API that authenticates with a token.

use std::cell::RefCell;

use slipway_http::{Error, Renewal};
use slipway_module::secret;

use super::{Client, Reply, Request};

pub trait Credentials {
    const HEADER: &'static str;

    /// Gets a new token, and returns the complete header value.
    fn renew(&self, client: &Client) -> Result<String, Error>;
}

pub struct Service<C> {
    client: Client,
    address: String,
    credentials: C,
    token: RefCell<String>,
    renewal: Renewal,
    headers: Vec<(&'static str, String)>,
}

impl<C: Credentials> Service<C> {
    pub fn new(client: Client, address: &str, credentials: C, token: String) -> Self {
        secret::conceal(&token);
        let address = address.trim_end_matches('/').to_owned();
        Self {
            client,
            address,
            credentials,
            token: token.into(),
            renewal: Renewal::signed_in(),
            headers: Vec::new(),
        }
    }

    /// Adds a header to every request.
    pub fn set_header(&mut self, name: &'static str, value: String) {
        self.headers.push((name, value));
    }

    /// Signs in again if the token has expired.
    pub fn call(&self, request: &Request) -> Result<Reply, Error> {
        match self.call_once(request) {
            Err(first) if first.cause.code().is_some_and(|it| self.renewal.is_due_after(it)) => {
                let renewed = self.credentials.renew(&self.client).and_then(|token| {
                    secret::conceal(&token);
                    self.token.replace(token);
                    self.call_once(request)
                });
                renewed.map_err(|last| Error { in_doubt: first.in_doubt || last.in_doubt, ..last })
            }
            reply => reply,
        }
    }

    /// Reads every page. Only the query string of a `next` link is used, so a link cannot send the
    /// token elsewhere, and a link that names a server behind a proxy still works.
    pub fn pages<T>(
        &self,
        first: &Request,
        read: impl Fn(&Reply) -> Result<(Vec<T>, Option<String>), Error>,
    ) -> Result<Vec<T>, Error> {
        let (mut all, mut request, mut seen) = (Vec::new(), first.clone(), Vec::new());
        let path = first.url.split('?').next().unwrap_or_default();
        loop {
            let reply = self.call(&request)?;
            let (items, next) = read(&reply)?;
            all.extend(items);
            let Some((_, query)) = next.as_ref().and_then(|link| link.split_once('?')) else {
                return Ok(all);
            };
            seen.push(std::mem::replace(&mut request.url, format!("{path}?{query}")));
            if seen.contains(&request.url) {
                return Err(reply.garbled());
            }
        }
    }

    fn call_once(&self, request: &Request) -> Result<Reply, Error> {
        let mut request = request.clone().header(C::HEADER, &*self.token.borrow());
        let address = request.address.as_ref().unwrap_or(&self.address);
        request.url = format!("{address}/{}", request.url);
        request.headers.extend_from_slice(&self.headers);
        self.client.send(&request)
    }
}
