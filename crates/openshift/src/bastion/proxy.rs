//! The proxy through which a bastion reaches the internet.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{cluster::Dictionary, syntax::as_text};

pub(super) const SQUID_PORT: u16 = 3128;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// All fields are empty if there is no proxy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub(super) struct Proxy {
    /// The proxy's host.
    pub(super) server: String,
    /// The proxy's port.
    pub(super) port: String,
    /// The user name for the proxy.
    user: String,
    /// The password for the proxy.
    password: String,
    /// `user:password`, percent-encoded for a URL.
    login: String,
    /// The full URL, including any credentials.
    pub(super) url: String,
}

impl Proxy {
    pub(super) fn given(proxy: &Dictionary) -> Self {
        let [server, port, user, password] = ["server", "port", "user", "password"]
            .map(|key| proxy.get(key).map(as_text).unwrap_or_default());
        let port = if port.trim().is_empty() { &SQUID_PORT.to_string() } else { port.trim() };
        Self::new(server.trim(), port, user, password)
    }

    pub(super) fn from_url(url: &str) -> Option<Self> {
        let authority = url.strip_prefix("http://")?;
        let (login, address) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (server, port) = address.split_once(':')?;
        Some(Self::with_login(server, port, login))
    }

    pub(super) fn with_login(server: &str, port: &str, login: &str) -> Self {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (user, password) = login.split_once(':').unwrap_or_default();
        Self::new(server, port, decoded(user), decoded(password))
    }

    fn new(server: &str, port: &str, user: String, password: String) -> Self {
        if server.is_empty() {
            return Self::default();
        }
        let (login, at) = if user.is_empty() {
            (String::new(), "")
        } else {
            (
                [&user, &password]
                    .map(|it| utf8_percent_encode(it, RESERVED).to_string())
                    .join(":"),
                "@",
            )
        };
        let url = format!("http://{login}{at}{server}:{port}");
        Self { server: server.to_owned(), port: port.to_owned(), user, password, login, url }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxy_is_read_back_from_its_url() {
        let proxy = Proxy::new("proxy", "8080", "a:b".to_owned(), "p@ss/ %é~".to_owned());
        assert_eq!(proxy.url, "http://a%3Ab:p%40ss%2F%20%25%C3%A9~@proxy:8080");
        assert_eq!(Proxy::from_url(&proxy.url), Some(proxy));
    }
}
