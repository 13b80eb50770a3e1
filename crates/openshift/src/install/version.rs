//! Parses OpenShift versions from user input, release tags and image names.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Version {
    /// The 4 and 20 of 4.20.3.
    pub(super) minor: [u32; 2],
    /// The 3 of 4.20.3, including any pre-release suffix, as in `0-rc.1`.
    patch: Option<String>,
}

impl Version {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut parts = text.trim().trim_start_matches(['v', 'V']).splitn(3, '.');
        let minor = [parts.next()?.parse().ok()?, parts.next()?.parse().ok()?];
        let is_patch = |it: &str| {
            it.starts_with(|c: char| c.is_ascii_digit())
                && it.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
        };
        let patch = parts.next();
        patch.is_none_or(is_patch).then(|| Self { minor, patch: patch.map(str::to_owned) })
    }

    /// Parses a release tag, which ends in the architecture: `4.20.3-ppc64le`.
    pub(super) fn of_tag(tag: &str) -> Option<Self> {
        Self::parse(tag.rsplit_once('-')?.0)
    }

    /// Parses an image name such as `rhcos-4.20`, or a build such as `rhcos-418.94.2025`. Builds
    /// for 4.19 and later carry RHEL's version number, so they give `None`.
    pub(super) fn of_image(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let words = name.split(|c: char| !c.is_ascii_alphanumeric());
        let mut numbers = words.filter_map(|it| it.trim_start_matches("rhcos").parse::<u32>().ok());
        let minor = match (numbers.next()?, numbers.next()) {
            (4, Some(minor @ 6..100)) => minor,
            (build @ 410..500, _) => build - 400,
            _ => return None,
        };
        Some(Self { minor: [4, minor], patch: None })
    }

    /// Unless it is in quotes, YAML reads 4.20 as the number 4.2.
    pub(super) fn may_have_lost_a_zero(&self) -> bool {
        matches!(self.minor, [4, 1..=5]) && self.patch.is_none()
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        self.minor == other.minor && (self.patch.is_none() || self.patch == other.patch)
    }

    /// The version's directory on Red Hat's download site.
    pub(super) fn folder(&self) -> String {
        if self.patch.is_some() { self.to_string() } else { format!("stable-{self}") }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.minor[0], self.minor[1])?;
        self.patch.iter().try_for_each(|patch| write!(f, ".{patch}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_source_gives_its_folder_or_none() {
        let folder = |version: Option<Version>| version.map(|it| it.folder()).unwrap_or_default();
        for (text, wanted) in
            [(" v4.20 ", "stable-4.20"), ("4.20.3", "4.20.3"), ("4.20.3/..", ""), ("stable", "")]
        {
            assert_eq!(folder(Version::parse(text)), wanted, "{text}");
        }
        assert_eq!(folder(Version::of_tag("4.21.0-rc.1-x86_64")), "4.21.0-rc.1");
        for (image, wanted) in [
            ("rhcos-4.20", "stable-4.20"),
            ("RHCOS4-19-ppc64le", "stable-4.19"),
            ("rhcos-418-94-202501221327-0-ppc64le-powervs", "stable-4.18"),
            ("rhcos-9-6-20250523-0-ppc64le-powervs", ""),
            ("rhcos-4-20250523", ""),
            ("coreos", ""),
        ] {
            assert_eq!(folder(Version::of_image(image)), wanted, "{image}");
        }
    }
}
