//! The values that options are made of, each with its syntax.

mod names;
mod taint;
pub(crate) mod version;

use serde_json::Value;
use slipway_module::schema::Format;

pub(crate) use self::{
    names::{
        AddressRange, ApiName, BillingAccount, Domain, KeyName, Labels, Location, Name,
        NetworkName, NodeLabels, Parent, ProjectId, ResourceName, is_internal,
    },
    taint::{Taint, TaintText},
    version::Version,
};

pub(crate) const FORMATS: &[Format] = &[
    AddressRange::FORMAT,
    ApiName::FORMAT,
    BillingAccount::FORMAT,
    Domain::FORMAT,
    KeyName::FORMAT,
    Location::FORMAT,
    Name::FORMAT,
    NetworkName::FORMAT,
    Parent::FORMAT,
    ProjectId::FORMAT,
    ResourceName::FORMAT,
    TaintText::FORMAT,
    Version::FORMAT,
    names::LabelKey::FORMAT,
    names::LabelValue::FORMAT,
];

/// Reads Google's JSON, which leaves out what is false, zero or empty.
pub(crate) trait Lenient {
    fn text(&self) -> &str;
    fn if_set(&self) -> Option<String>;
    /// A 64-bit number comes as a string.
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
        let number = self.as_u64().or_else(|| self.text().parse().ok()).unwrap_or(0);
        number.try_into().unwrap_or(u32::MAX)
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn texts(&self) -> Vec<String> {
        self.items().iter().filter_map(Self::if_set).collect()
    }
}
