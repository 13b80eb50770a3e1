//! Kubernetes strings that have a validated syntax.

use std::{
    net::IpAddr,
    path::{Path, PathBuf},
};

use slipway_module::{StringMap, checked_string, secret};

checked_string!(
    /// The name of most kinds of object.
    Name,
    "name",
    is_subdomain,
    "Use up to 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end."
);
checked_string!(
    IpAddress,
    "IP address",
    |text| text.parse::<IpAddr>().is_ok(),
    "Write it like 192.168.25.20."
);
checked_string!(
    /// An OpenShift version.
    Release,
    "version",
    |text| text.split('-').next().unwrap_or(text).split('.').map(|it| it.parse::<u32>().is_ok()).eq([true; 3]),
    "Give all three numbers, like 4.20.3."
);
checked_string!(
    NamespaceName,
    "namespace name",
    |text| text.len() <= 63 && is_dns_label(text),
    "Use up to 63 lower-case letters, digits and '-', with a letter or digit at each end."
);
checked_string!(
    /// A class's name, or `""` for no class.
    ClassName,
    "class name",
    |text| text.is_empty() || is_subdomain(text),
    "Use up to 253 lower-case letters, digits, '-' and '.', or \"\" for no class.",
    "x-keep-empty": true
);
checked_string!(
    LabelKey,
    "label key",
    is_qualified,
    "Use up to 63 letters, digits, '-', '_' and '.', after an optional prefix like example.com/."
);
checked_string!(
    LabelValue,
    "label value",
    |text| text.is_empty() || is_word(text),
    "Use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end."
);
checked_string!(
    AnnotationKey,
    "annotation key",
    |text| is_qualified(&text.to_ascii_lowercase()),
    "Use up to 63 letters, digits, '-', '_' and '.', after an optional prefix like example.com/."
);
checked_string!(
    Provisioner,
    "provisioner name",
    |text| is_qualified(&text.to_ascii_lowercase()),
    "Write it like ebs.csi.aws.com or example.com/nfs."
);
checked_string!(
    AbsolutePath,
    "absolute path",
    |text| text.starts_with('/') && !text.split('/').any(|part| part == ".."),
    "Start it with / and leave out any .. part."
);
checked_string!(
    MountOption,
    "mount option",
    |text| {
        // Every mount option is checked here, whether it comes from a task or from the server.
        secret::conceal_in_mount_options(text);
        !text.is_empty() && !text.contains(", ")
    },
    "Give each option as an entry of its own, and leave out empty entries."
);
checked_string!(
    Image,
    "image reference",
    |text| is_made_of(text, "-_./:@") && !text.contains("//"),
    "Write it like example.com/team/app:1.0."
);
checked_string!(
    Host,
    "host name or address",
    |text| text.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || is_made_of(text.trim_end_matches('.'), "-_."),
    "Give only the host, with no scheme, port or path."
);

impl AbsolutePath {
    pub fn root() -> Self {
        Self("/".to_owned())
    }

    /// The path without doubled or trailing slashes.
    pub fn tidied(&self) -> Self {
        Self(Path::new(&self.0).components().collect::<PathBuf>().display().to_string())
    }
}

pub type Labels = StringMap<LabelKey, LabelValue>;
pub type Annotations = StringMap<AnnotationKey, String>;

fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

fn is_dns_label(text: &str) -> bool {
    is_made_of(text, "-") && !text.contains(|c: char| c.is_ascii_uppercase())
}

fn is_qualified(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, word)) => is_subdomain(prefix) && is_word(word),
        None => is_word(text),
    }
}

fn is_word(text: &str) -> bool {
    text.len() <= 63 && is_made_of(text, "-_.")
}

/// Whether the text is letters and digits, with `punctuation` allowed anywhere except at the ends.
fn is_made_of(text: &str, punctuation: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(plain)
        && text.ends_with(plain)
        && text.chars().all(|c| plain(c) || punctuation.contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_alter_a_url_or_a_selector() {
        for name in ["", "a/b", "..", "a..b", "a?b", "a,b", "a=b", "a\nb", "a%2f", "A", "-a", "é"]
        {
            assert!(Name::check(name).is_err(), "{name:?}");
            assert!(NamespaceName::check(name).is_err(), "{name:?}");
        }
        assert!(Name::check("a.b-c.0").is_ok());
        assert!(NamespaceName::check("a.b").is_err());
    }

    #[test]
    fn only_annotation_prefixes_may_have_capitals() {
        assert!(LabelKey::check("example.com/My_Key").is_ok());
        assert!(LabelKey::check("Example.com/key").is_err());
        assert!(AnnotationKey::check("Example.com/key").is_ok());
        assert!(AnnotationKey::check("a/b/c").is_err());
    }
}
