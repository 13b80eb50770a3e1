//! Finds secrets inside mount options, such as the password in `user=me,password=x`.

use std::ops::Range;

/// The suffixes of option names that hold a secret, as CIFS, Ceph and FUSE drivers spell them.
const SECRET_NAMES: [&str; 11] = [
    "pass",
    "passwd",
    "password",
    "password2",
    "passphrase",
    "secret",
    "token",
    "access-key",
    "account-key",
    "api-key",
    "secret-key",
];

pub(crate) struct MountSecret {
    /// Where the option's name starts.
    pub(crate) option: usize,
    pub(crate) secret: Range<usize>,
}

/// Searches an option string as `mount` takes it, where only a comma ends a value.
pub(crate) fn in_options(options: &str) -> Vec<MountSecret> {
    find(options, |rest| rest)
}

/// Searches free text. A space also ends a value, and trailing punctuation is not
/// part of the value.
pub(crate) fn in_text(text: &str) -> Vec<MountSecret> {
    find(text, |rest| {
        let word = rest.split(char::is_whitespace).next().unwrap_or_default();
        before_comma(word).trim_end_matches(['.', ',', ':', '"', '\'', ']', ')', '}'])
    })
}

fn find(text: &str, limit: fn(&str) -> &str) -> Vec<MountSecret> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_/+".contains(c);
    let mut found: Vec<MountSecret> = Vec::new();
    for (equals, _) in text.match_indices('=') {
        if found.last().is_some_and(|last| equals < last.secret.end) {
            continue;
        }
        let option = text[..equals].trim_end_matches(is_in_name).len();
        let name = text[option..equals].to_ascii_lowercase().replace('_', "-");
        let value = || before_comma(limit(&text[equals + 1..]));
        let public = match &*name {
            // CIFS takes `user=name%password`.
            "user" | "username" => value().find('%').map(|percent| percent + 1),
            name => is_secret(name).then_some(0),
        };
        let secret = public.map(|public| equals + 1 + public..equals + 1 + value().len());
        found.extend(
            secret.filter(|it| !it.is_empty()).map(|secret| MountSecret { option, secret }),
        );
    }
    found
}

/// A name that contains `/` or `+` is a label key, a path or base64, not a mount option.
fn is_secret(name: &str) -> bool {
    let mut heads = SECRET_NAMES.iter().filter_map(|ending| name.strip_suffix(ending));
    !name.contains(['/', '+']) && heads.any(|head| head.is_empty() || head.ends_with('-'))
}

/// Returns the text before the first single comma. CIFS doubles a comma that is part of a password.
fn before_comma(text: &str) -> &str {
    let mut commas = text.match_indices(',').map(|(at, _)| at).peekable();
    while let Some(at) = commas.next() {
        if commas.next_if_eq(&(at + 1)).is_none() {
            return &text[..at];
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(text: &str, find: fn(&str) -> Vec<MountSecret>) -> Vec<&str> {
        find(text).into_iter().map(|found| &text[found.secret]).collect()
    }

    #[test]
    fn only_a_single_comma_ends_a_secret_in_options() {
        let options = "user=me%a,password=b ,,pass=c.,vers=3,--secret_access_key=d";
        assert_eq!(secrets(options, in_options), ["a", "b ,,pass=c.", "d"]);
    }

    #[test]
    fn a_sentence_keeps_its_own_punctuation() {
        let text = r#"From [hard, Password=a], to ["secret=b=="]: mount -o pass=c,ro failed."#;
        assert_eq!(secrets(text, in_text), ["a", "b==", "c"]);
    }

    #[test]
    fn other_settings_are_not_secrets() {
        let text = "bypass=1,secretfile=/a,user=me,password=,example.com/token=a,key=value";
        assert!(in_text(text).is_empty());
    }
}
