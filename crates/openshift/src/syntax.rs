//! Syntax checks for values that go into config files or commands, to prevent injection.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::{IpNet, Ipv4Net};
use serde_json::Value;
use slipway_module::text;

#[derive(Clone, Copy)]
pub(crate) struct Syntax {
    noun: &'static str,
    is_valid: fn(&str) -> bool,
}

const fn syntax(noun: &'static str, is_valid: fn(&str) -> bool) -> Syntax {
    Syntax { noun, is_valid }
}

pub(crate) const NAME: Syntax = syntax("name", |it| it.len() <= 63 && is_name(it, "-"));
pub(crate) const HOST_NAME: Syntax = syntax("host name", |it| is_name(it, ".-"));
pub(crate) const ADDRESS: Syntax = syntax("IP address", |it| it.parse::<IpAddr>().is_ok());
pub(crate) const RANGE: Syntax = syntax("address range", |it| it.parse::<IpNet>().is_ok());
pub(crate) const IPV4: Syntax = syntax("IPv4 address", |it| it.parse::<Ipv4Addr>().is_ok());
pub(crate) const IPV4_RANGE: Syntax = syntax("address range, such as 10.9.0.0/24", |it| {
    it.parse::<Ipv4Net>()
        .is_ok_and(|net| net == net.trunc() && (8..=30).contains(&net.prefix_len()))
});
/// The message asks for quotes because YAML reads some unquoted MAC addresses as numbers.
pub(crate) const MAC: Syntax = syntax("MAC address, in quotes and with colons", |it| {
    it.len() == 17 && it.split(':').all(|part| part.len() == 2 && is_hex(part))
});
pub(crate) const ROLE: Syntax = syntax("role: use bootstrap, master or worker", |it| {
    ["bootstrap", "master", "worker"].contains(&it)
});
pub(crate) const WWN: Syntax = syntax("WWN", |it| (16..=32).contains(&it.len()) && is_hex(it));
pub(crate) const SHA256: Syntax = syntax("SHA-256 checksum", |it| it.len() == 64 && is_hex(it));
pub(crate) const NUMBER: Syntax = syntax("number", |it| it.parse::<u16>().is_ok());
pub(crate) const PATH: Syntax = syntax("path", |it| {
    let is_part = |part: &str| has_only(part, "_.-") && part.starts_with(|c| !".-".contains(c));
    it.strip_prefix('/').is_some_and(|rest| rest.split('/').all(is_part))
});
pub(crate) const OPTIONS: Syntax = syntax("list of options", |it| has_only(it, " .-"));
pub(crate) const IMAGE: Syntax = syntax("image", |it| is_name(it, "/:@._-"));

#[derive(Default)]
pub(crate) struct Errors(pub(crate) Vec<String>);

impl Errors {
    pub(crate) fn require(&mut self, what: &str, value: &str, syntax: Syntax) {
        if value.is_empty() {
            self.0.push(format!("{what} is missing."));
        }
        self.allow(what, value, syntax);
    }

    /// Like `require`, but accepts an empty value.
    pub(crate) fn allow(&mut self, what: &str, value: &str, syntax: Syntax) {
        if !value.is_empty() && !(syntax.is_valid)(value) {
            self.0.push(format!("{what} is {value:?}, which is no {}.", syntax.noun));
        }
    }
}

/// Converts a value from a free-form dictionary to text, whether or not it was quoted in YAML.
pub(crate) fn as_text(value: &Value) -> String {
    if value.is_null() { String::new() } else { text::plain(value) }
}

pub(crate) fn normalized(value: &Value) -> String {
    as_text(value).trim().to_lowercase()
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
    fn no_syntax_accepts_a_delimiter_or_shell_metacharacter() {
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
        for (syntax, sample) in samples {
            assert!((syntax.is_valid)(sample), "{sample}");
            for sign in "\n\r\t\"';{}#$`\\%(".chars() {
                let (head, tail) = sample.split_at(2);
                assert!(
                    !(syntax.is_valid)(&format!("{head}{sign}{tail}")),
                    "{sample} with {sign:?}"
                );
            }
        }
        assert!(!["/", "/a/../b", "/a/", "a"].into_iter().any(PATH.is_valid));
    }
}
