//! GKE versions. A task's version is a minimum, because GKE upgrades clusters automatically.

use slipway_module::checked_string;

checked_string!(
    Version,
    "version",
    |text| {
        let (release, build) = text.split_once("-gke.").map_or((text, None), |(a, b)| (a, Some(b)));
        let parts: Vec<&str> = release.split('.').chain(build).collect();
        parts.iter().all(|part| part.parse::<u64>().is_ok())
            && matches!((parts.len(), build), (2 | 3, None) | (4, Some(_)))
    },
    "Give \"1.34\", \"1.34.1\" or \"1.34.1-gke.100\". An alias such as latest would differ from run to run."
);

fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-', '+']).filter_map(|part| part.parse().ok()).collect()
}

pub(crate) fn is_at_least(current: &str, wanted: &str) -> bool {
    numbers(current) >= numbers(wanted)
}

/// The next minor version after `current`, if an upgrade to `wanted` would skip it.
pub(crate) fn skipped(current: &str, wanted: &str) -> Option<String> {
    let [major, minor, ..] = numbers(current)[..] else { return None };
    (numbers(wanted) >= vec![major, minor + 2]).then(|| format!("{major}.{}", minor + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_number() {
        for met in ["1.9", "1.33", "1.33.2", "1.33.2-gke.999", "1.33.2-gke.1240000"] {
            assert!(is_at_least("1.33.2-gke.1240000", met), "{met}");
        }
        for unmet in ["1.34", "1.100", "1.33.10", "1.33.2-gke.1240001"] {
            assert!(!is_at_least("1.33.2-gke.1240000", unmet), "{unmet}");
        }
        assert_eq!(skipped("1.33.9-gke.1", "1.34.12"), None);
        assert_eq!(skipped("1.33.9-gke.1", "1.35").as_deref(), Some("1.34"));
    }
}
