//! The forms of whatever goes into a config file or a command, so that it can only be a value there.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::{IpNet, Ipv4Net};
use serde_json::Value;
use slipway_module::text;

#[derive(Clone, Copy)]
pub(crate) struct Form {
    noun: &'static str,
    is_met: fn(&str) -> bool,
}

const fn form(noun: &'static str, is_met: fn(&str) -> bool) -> Form {
    Form { noun, is_met }
}

pub(crate) const NAME: Form = form("name", |it| it.len() <= 63 && is_name(it, "-"));
pub(crate) const HOST_NAME: Form = form("host name", |it| is_name(it, ".-"));
pub(crate) const ADDRESS: Form = form("IP address", |it| it.parse::<IpAddr>().is_ok());
pub(crate) const RANGE: Form = form("address range", |it| it.parse::<IpNet>().is_ok());
pub(crate) const IPV4: Form = form("IPv4 address", |it| it.parse::<Ipv4Addr>().is_ok());
pub(crate) const IPV4_RANGE: Form = form("address range, such as 10.9.0.0/24", |it| {
    it.parse::<Ipv4Net>()
        .is_ok_and(|net| net == net.trunc() && (8..=30).contains(&net.prefix_len()))
});
/// YAML reads some that are not in quotes as numbers.
pub(crate) const MAC: Form = form("MAC address, in quotes and with colons", |it| {
    it.len() == 17 && it.split(':').all(|part| part.len() == 2 && is_hex(part))
});
pub(crate) const ROLE: Form = form("role: use bootstrap, master or worker", |it| {
    ["bootstrap", "master", "worker"].contains(&it)
});
pub(crate) const WWN: Form = form("WWN", |it| (16..=32).contains(&it.len()) && is_hex(it));
pub(crate) const SHA256: Form = form("SHA-256 checksum", |it| it.len() == 64 && is_hex(it));
pub(crate) const NUMBER: Form = form("number", |it| it.parse::<u16>().is_ok());
pub(crate) const PATH: Form = form("path", |it| {
    let is_part = |part: &str| has_only(part, "_.-") && part.starts_with(|c| !".-".contains(c));
    it.strip_prefix('/').is_some_and(|rest| rest.split('/').all(is_part))
});
pub(crate) const OPTIONS: Form = form("list of options", |it| has_only(it, " .-"));
pub(crate) const IMAGE: Form = form("image", |it| is_name(it, "/:@._-"));

#[derive(Default)]
pub(crate) struct Faults(pub(crate) Vec<String>);

impl Faults {
    pub(crate) fn require(&mut self, what: &str, value: &str, form: Form) {
        if value.is_empty() {
            self.0.push(format!("{what} is missing."));
        }
        self.allow(what, value, form);
    }

    /// For a value that may be left empty.
    pub(crate) fn allow(&mut self, what: &str, value: &str, form: Form) {
        if !value.is_empty() && !(form.is_met)(value) {
            self.0.push(format!("{what} is {value:?}, which is no {}.", form.noun));
        }
    }
}

/// A value of a free-form dictionary, whether or not it was typed in quotes.
pub(crate) fn as_typed(value: &Value) -> String {
    if value.is_null() { String::new() } else { text::plain(value) }
}

pub(crate) fn tidy(value: &Value) -> String {
    as_typed(value).trim().to_lowercase()
}

fn is_name(text: &str, inner: &str) -> bool {
    has_only(text, inner) && text.trim_matches(|c| inner.contains(c)) == text
}

fn has_only(text: &str, signs: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}

fn is_hex(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_form_admits_what_could_end_a_value() {
        let samples = [
            (NAME, "master-0"),
            (HOST_NAME, "Proxy.example.com"),
            (IPV4_RANGE, "10.9.0.0/23"),
            (MAC, "fa:16:3e:00:00:0a"),
            (WWN, "6005076813810212"),
            (PATH, "/srv/nfs_1.d"),
            (OPTIONS, "iburst maxdelay 0.5"),
            (IMAGE, "example.com:5000/registry@sha256:0a"),
        ];
        for (form, sample) in samples {
            assert!((form.is_met)(sample), "{sample}");
            for sign in "\n\r\t\"';{}#$`\\%(".chars() {
                let (head, tail) = sample.split_at(2);
                assert!(!(form.is_met)(&format!("{head}{sign}{tail}")), "{sample} with {sign:?}");
            }
        }
        assert!(!["/", "/a/../b", "/a/", "a"].into_iter().any(PATH.is_met));
    }
}
