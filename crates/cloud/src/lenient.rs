use serde_json::Value;

/// Reads JSON from APIs that omit false, zero and empty values.
pub trait Lenient {
    fn text(&self) -> &str;
    fn if_set(&self) -> Option<String>;
    /// Google sends a 64-bit number as a string, and IBM sends an integer as a float.
    fn count(&self) -> u32;
    fn items(&self) -> &[Value];
    fn texts(&self) -> Vec<String>;
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn if_set(&self) -> Option<String> {
        Some(self.text().to_owned()).filter(|text| !text.is_empty())
    }

    fn count(&self) -> u32 {
        let text = slipway_module::text::plain(self);
        text.trim_end_matches(".0").parse::<u64>().map_or(0, |it| it.try_into().unwrap_or(u32::MAX))
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn texts(&self) -> Vec<String> {
        self.items().iter().filter_map(Self::if_set).collect()
    }
}
