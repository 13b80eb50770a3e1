//! Strings with a validated syntax. Validation lets check mode reject what the server would reject,
//! and prevents a name from changing the meaning of a URL.

use std::{borrow::Cow, collections::BTreeMap, ops::Deref};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// Declares a string type that can only hold a value with valid syntax.
#[macro_export]
macro_rules! checked_string {
    ($(#[$doc:meta])* $name:ident, $format:literal, $is_valid:expr, $advice:literal
     $(, $keyword:literal: $value:expr)?) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String")]
        #[allow(unreachable_pub, reason = "only the Kubernetes crate exports these")]
        pub struct $name(String);

        impl $name {
            pub(super) const FORMAT: $crate::schema::Format =
                $crate::schema::Format { name: $format, check: Self::check };

            pub fn check(text: &str) -> Result<(), String> {
                let is_valid: fn(&str) -> bool = $is_valid;
                if is_valid(text) {
                    Ok(())
                } else {
                    Err(format!("{text:?} is not a valid {}. {}", $format, $advice))
                }
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                Self::check(&text).map(|()| Self(text))
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "format": $format $(, $keyword: $value)?})
            }
        }
    };
}

/// A dictionary whose keys are validated too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StringMap<K: Ord, V>(BTreeMap<K, V>);

impl<K: Ord + Deref<Target = str>, V: Deref<Target = str>> StringMap<K, V> {
    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<K: Ord, V> Default for StringMap<K, V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord + JsonSchema, V: JsonSchema> JsonSchema for StringMap<K, V> {
    fn schema_name() -> Cow<'static, str> {
        format!("MapOf{}", K::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "propertyNames": K::json_schema(generator),
            "additionalProperties": V::json_schema(generator),
        })
    }
}
