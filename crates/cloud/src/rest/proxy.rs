//! Reads the proxy variables the way curl does. ureq's own handling ignores the scheme, and does
//! not support address ranges in `NO_PROXY`.

use http::Uri;
use slipway_http::proxy::is_exempt;
use ureq::Proxy;

/// `variable` looks up an environment variable.
pub(crate) fn choose(
    url: &Uri,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Proxy>, String> {
    let either_case = |name: &str| {
        let mut values =
            [name.to_owned(), name.to_uppercase()].into_iter().filter_map(|name| variable(&name));
        values.find(|value| !value.is_empty())
    };
    let own = format!("{}_proxy", url.scheme_str().unwrap_or_default());
    let Some(proxy) = either_case(&own).or_else(|| either_case("all_proxy")) else {
        return Ok(None);
    };
    if is_exempt(url, &either_case("no_proxy").unwrap_or_default()) {
        return Ok(None);
    }
    // The value is left out, since it may hold a password.
    Proxy::new(&proxy)
        .map(Some)
        .map_err(|_| format!("the proxy in {own} or all_proxy is not a URL"))
}
