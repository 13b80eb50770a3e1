//! Parses `NO_PROXY` the way Go does, which also covers the forms that curl and Python support.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;

use crate::host_of;

/// Whether `no_proxy` says to reach this address directly.
pub fn is_exempt(url: &Uri, no_proxy: &str) -> bool {
    let host = host_of(url).to_ascii_lowercase();
    let port = url.port_u16().unwrap_or(if url.scheme_str() == Some("http") { 80 } else { 443 });
    no_proxy.to_ascii_lowercase().split(',').map(str::trim).any(|entry| {
        let on_this_port = entry.strip_suffix(&format!(":{port}"));
        covers(entry, &host) || on_this_port.is_some_and(|entry| covers(entry, &host))
    })
}

fn covers(entry: &str, host: &str) -> bool {
    if entry == "*" {
        return true;
    }
    if let Ok(address) = host.parse::<IpAddr>() {
        return entry.trim_matches(['[', ']']).parse() == Ok(address)
            || entry.parse().is_ok_and(|range: IpNet| range.contains(&address));
    }
    match entry.trim_start_matches('*') {
        "" => false,
        below if below.starts_with('.') => host.ends_with(below),
        domain => {
            host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_covers_what_it_says_and_no_more() {
        for (no_proxy, exempt, proxied) in [
            ("a.org, Example.com", "https://API.example.com", "https://notexample.com"),
            (".example.com", "https://api.example.com", "https://example.com"),
            ("*.example.com,", "https://api.example.com", "https://example.org"),
            ("example.com:443", "https://example.com", "https://example.com:6443"),
            ("10.0.0.0/8", "https://10.1.2.3:6443", "https://11.1.2.3"),
            ("10.1.2.3:80", "http://10.1.2.3", "https://10.1.2.3"),
            ("[fd00::1]:6443", "https://[fd00:0::1]:6443", "https://[fd00::2]:6443"),
            ("fd00::/8", "https://[fd00::1]", "https://[fe80::1]"),
        ] {
            assert!(is_exempt(&exempt.parse().unwrap(), no_proxy), "{no_proxy}");
            assert!(!is_exempt(&proxied.parse().unwrap(), no_proxy), "{no_proxy}");
        }
    }
}
