//! Recognises a file mode that was left unquoted. YAML reads `0770` as the number 504.

/// Whether a number under this dictionary key was probably written in octal. The key is the only
/// clue: `iops: 504` is the same number.
pub(super) fn was_octal(key: &str, number: u64) -> bool {
    // In octal these are the sticky bit plus permissions that nobody uses, so assume decimal.
    if (512..=777).contains(&number) {
        return false;
    }
    let key = key.to_ascii_lowercase();
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| key.ends_with(ending));
    if key.contains("permission") || ends_with(&["perm", "perms", "umask", "fmask", "dmask"]) {
        // Below 8, octal and decimal are the same.
        (8..=0o777).contains(&number) || is_usual_mode(number)
    } else {
        ends_with(&["mode"]) && is_usual_mode(number)
    }
}

/// In a usual mode the owner can read, and nobody has more permissions than the owner. Decimal 1777
/// is 03361, which is not a usual mode.
fn is_usual_mode(number: u64) -> bool {
    let [owner, group, others] = [6, 3, 0].map(|shift| number >> shift & 0o7);
    number <= 0o7777 && owner & 0o4 != 0 && (group | others) & !owner == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn octal_modes_are_distinguished_from_decimal_ones() {
        for key in ["mountPermissions", "directoryPerms", "example.com/dir_mode"] {
            for mode in [0o400, 0o644, 0o700, 0o770, 0o777, 0o1777, 0o2770, 0o2775] {
                assert!(was_octal(key, mode), "{key}: {mode:o}");
            }
            for number in (512..=777).chain([0, 7, 1777, 2770]) {
                assert!(!was_octal(key, number), "{key}: {number}");
            }
        }
        assert!(was_octal("umask", 0o22));
    }

    #[test]
    fn other_numbers_are_not_modes() {
        for (key, number) in [("iops", 504), ("netmask", 24), ("permits", 500), ("mode", 10)] {
            assert!(!was_octal(key, number), "{key}");
        }
    }
}
