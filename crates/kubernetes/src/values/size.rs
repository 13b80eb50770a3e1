//! Storage sizes, compared exactly and by value: `1Gi` equals `1024Mi`.

use std::{borrow::Cow, cmp::Ordering, fmt};

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};
use slipway_module::schema::Format;

use crate::amount::{PREFIXES, split, thousandths};

/// A number below one mebibyte that has no unit is treated as a forgotten unit, not as bytes.
const MIN_BARE_MILLIBYTES: u128 = 1000 << 20;
/// The server silently caps anything larger.
const MAX_MILLIBYTES: u128 = 1000 * i64::MAX as u128;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Size {
    text: String,
    /// The server's own precision: it stores `1.1Gi` as `1181116006400m`.
    millibytes: u128,
}

impl Size {
    pub(super) const FORMAT: Format =
        Format { name: "size", check: |text| Self::try_from(text.to_owned()).map(drop) };

    /// Parses a size from the server, without the checks that apply to user input.
    pub fn stored(quantity: &Quantity) -> Option<Self> {
        let (number, suffix) = split(&quantity.0);
        Some(Self { millibytes: thousandths(number, suffix)?, text: quantity.0.clone() })
    }

    pub fn bytes(&self) -> u64 {
        (self.millibytes / 1000).try_into().unwrap_or(u64::MAX)
    }
}

/// Parses a size that a user typed.
impl TryFrom<String> for Size {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        let (number, unit) = split(&typed);
        let unit = unit.trim_start();
        let upper = unit.to_ascii_uppercase();
        let prefix = upper.get(..1).filter(|prefix| PREFIXES.contains(prefix));
        let suffix = match (prefix, upper.get(1..)) {
            (Some(prefix), Some("I" | "IB")) => format!("{prefix}i"),
            _ => unit.to_owned(),
        };

        let is_bare = matches!(unit, "" | "m");
        match (thousandths(number, &suffix), prefix) {
            (Some(0), _) => Err(format!("{typed} is zero. Give a size above zero.")),
            (Some(millibytes), _) if millibytes > MAX_MILLIBYTES => {
                Err(format!("{typed} is more than Kubernetes can store."))
            }
            (Some(millibytes), _) if is_bare && millibytes < MIN_BARE_MILLIBYTES => {
                let (read, likely) =
                    if unit.is_empty() { ("bytes", "Gi") } else { ("thousandths of a byte", "Mi") };
                Err(format!("{typed} means {number} {read}. Did you mean {number}{likely}?"))
            }
            (Some(millibytes), _) => Ok(Self { text: format!("{number}{suffix}"), millibytes }),
            (None, Some(prefix)) if is_number(number) && matches!(&upper[1..], "" | "B") => {
                let decimal = prefix.replace('K', "k");
                Err(format!(
                    "{typed} is not a Kubernetes size. Did you mean {number}{prefix}i (powers of \
                     1024) or {number}{decimal} (powers of 1000)?"
                ))
            }
            (None, _) => Err(format!("{typed:?} is not a size. Write it like 500Mi, 10Gi or 1T.")),
        }
    }
}

fn is_number(text: &str) -> bool {
    thousandths(text, "").is_some()
}

impl PartialEq for Size {
    fn eq(&self, other: &Self) -> bool {
        self.millibytes == other.millibytes
    }
}

impl PartialOrd for Size {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.millibytes.partial_cmp(&other.millibytes)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Serialize for Size {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl JsonSchema for Size {
    fn schema_name() -> Cow<'static, str> {
        "Size".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": Self::FORMAT.name})
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn size(text: &str) -> Size {
        Size::try_from(text.to_owned()).unwrap()
    }

    fn problem(text: &str) -> String {
        Size::try_from(text.to_owned()).unwrap_err()
    }

    #[test]
    fn spellings_of_one_size_are_equal() {
        for same in ["1024Mi", "1073741824", "1gi", "1 GiB", "+1Gi", "1.0Gi", "1073741824000m"] {
            assert_eq!(size(same), size("1Gi"), "{same}");
        }
        assert_eq!(size("1 GiB").to_string(), "1Gi");
        assert_eq!(size("1e9"), size("1G"));
        assert_eq!(size("1.1Gi"), Size::stored(&Quantity("1181116006400m".into())).unwrap());
        assert!(size("1T") < size("1Ti"));
    }

    #[test]
    fn a_typo_gets_a_suggestion() {
        assert!(problem("10GB").contains("10Gi (powers of 1024) or 10G (powers of 1000)"));
        assert!(problem("10g").contains("10Gi (powers of 1024) or 10G"));
        assert!(problem("512K").contains("512Ki (powers of 1024) or 512k"));
        assert!(problem("100m").ends_with("Did you mean 100Mi?"));
        assert!(problem("10").ends_with("Did you mean 10Gi?"));
        assert!(problem("0Gi").contains("above zero"));
        assert!(problem("8Ei").contains("more than Kubernetes can store"));
        for nonsense in ["", "Gi", "-1Gi", "1,5Gi", "1.2.3Gi", "1Xi", "1GiGi", "1é", "."] {
            assert!(problem(nonsense).contains("is not a size"), "{nonsense}");
        }
    }

    fn amount() -> impl Strategy<Value = (String, u128)> {
        let units =
            [("k", 1000), ("Ki", 1 << 10), ("M", 1_000_000), ("Gi", 1 << 30), ("Ti", 1 << 40)];
        (1..1_000_000_u128, proptest::sample::select(units.to_vec()))
            .prop_map(|(count, (unit, bytes))| (format!("{count}{unit}"), count * bytes))
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn sizes_compare_as_their_bytes_do((a, a_bytes) in amount(), (b, b_bytes) in amount()) {
            prop_assert_eq!(size(&a).partial_cmp(&size(&b)), Some(a_bytes.cmp(&b_bytes)));
            prop_assert_eq!(Some(size(&a)), Size::stored(&Quantity(a_bytes.to_string())));
        }

        #[test]
        fn a_fraction_is_exact(thousandths in 1..10_000_000_u64) {
            let fractional = format!("{}.{:03}G", thousandths / 1000, thousandths % 1000);
            prop_assert_eq!(size(&fractional), size(&format!("{thousandths}M")));
        }

        #[test]
        fn what_is_accepted_is_sent_as_the_same_size(
            typed in "[0-9.+]{0,24} ?[KMGkmgEeé]?[iIB0-9-]{0,2}",
        ) {
            if let Ok(read) = Size::try_from(typed) {
                prop_assert_eq!(Size::stored(&Quantity(read.to_string())), Some(read));
            }
        }
    }
}
