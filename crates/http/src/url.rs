/// The host of a URL, without the brackets of an IPv6 address.
pub fn host_of(url: &http::Uri) -> &str {
    url.host().unwrap_or_default().trim_matches(['[', ']'])
}
