/// Declares a string type that cannot hold a value of the wrong syntax.
macro_rules! checked_string {
    ($(#[$doc:meta])* $name:ident, $format:literal, $is_valid:expr, $advice:literal
     $(, $keyword:literal: $value:expr)?) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub(crate) struct $name(String);

        impl $name {
            pub(super) const FORMAT: slipway_module::schema::Format =
                slipway_module::schema::Format { name: $format, check: Self::check };

            pub(crate) fn check(text: &str) -> Result<(), String> {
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

pub(super) use checked_string;
