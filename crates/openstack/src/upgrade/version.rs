//! Kubernetes versions.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KubeVersion {
    major: u32,
    minor: u32,
    patch: u32,
}

impl KubeVersion {
    /// Parses a version as tags and images write it: `1.32.1`, `v1.27.8-rancher2`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let numbers = text.trim().trim_start_matches(['v', 'V']).split(['-', '+']).next()?;
        let numbers: Option<Vec<u32>> = numbers.split('.').map(|part| part.parse().ok()).collect();
        match numbers?[..] {
            [major, minor] => Some(Self { major, minor, patch: 0 }),
            [major, minor, patch] => Some(Self { major, minor, patch }),
            _ => None,
        }
    }

    /// Refuses a downgrade or a skipped minor version. Magnum checks neither. Cluster API rejects a
    /// skip only after the new template is recorded, and then accepts no further upgrade.
    pub(crate) fn check_step_to(self, target: Self) -> Result<(), String> {
        let Self { major, minor, .. } = self;
        if target < self {
            Err(format!(
                "it runs Kubernetes {self}, and the template has {target}. Kubernetes cannot be \
                 downgraded: keep the newer template, or make a new cluster."
            ))
        } else if (target.major, target.minor) > (major, minor.saturating_add(1)) {
            Err(format!(
                "it runs Kubernetes {self}, and the template has {target}. Kubernetes cannot skip \
                 a minor version: upgrade to v{major}.{} first.",
                minor.saturating_add(1),
            ))
        } else {
            Ok(())
        }
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}.{}.{}", self.major, self.minor, self.patch)
    }
}

#[cfg(test)]
mod tests {
    use super::KubeVersion;

    #[test]
    fn versions_compare_by_number_however_they_are_spelt() {
        for (from, to, refusal) in [
            ("v1.9.10", "1.10.2", None),
            ("v1.27.8-rancher2", " V1.27.8+fips", None),
            ("1.32", "v1.32.1", None),
            ("v1.32.10", "v1.32.9", Some("downgraded")),
            ("v1.31.4", "v1.33.0", Some("upgrade to v1.32 first")),
            ("v1.31.4", "v2.0.0", Some("skip")),
        ] {
            let [from, to] = [from, to].map(|text| KubeVersion::parse(text).unwrap());
            match (from.check_step_to(to), refusal) {
                (Err(message), Some(words)) => assert!(message.contains(words), "{message}"),
                (outcome, _) => assert_eq!((outcome, refusal), (Ok(()), None)),
            }
        }
        assert_eq!(["latest", "v1", "", "1.2.3.4"].map(KubeVersion::parse), [None; 4]);
    }
}
