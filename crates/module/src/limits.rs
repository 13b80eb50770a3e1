//! Limits on the size of a module's input. Each is far above real use, and is checked before the
//! memory is allocated.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// Applies to the arguments and to every input file.
pub const MAX_BYTES: usize = 32 << 20;
const MAX_VALUES: usize = 1_000_000;
const MAX_ENTRIES: usize = 50_000;
/// The schemas in real CustomResourceDefinitions reach about half of this.
pub const MAX_DEPTH: usize = 64;
/// Applies to a YAML file after its aliases are expanded.
pub const MAX_YAML_NODES: usize = 250_000;

/// Adds up the size of the arguments, and fails when it exceeds a limit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Meter {
    bytes: usize,
    values: usize,
}

impl Meter {
    /// Fails if the text exceeds a limit or is not JSON.
    pub(crate) fn read(json: &str) -> serde_json::Result<()> {
        let mut text = serde_json::Deserializer::from_str(json);
        Walk { meter: &mut Self::default(), depth: 0 }.deserialize(&mut text)
    }

    /// Adds a value that is about to be copied.
    pub(crate) fn add(&mut self, value: &Value) -> serde_json::Result<()> {
        Walk { meter: self, depth: 0 }.deserialize(value)
    }

    fn count<E: de::Error>(&mut self, values: usize, bytes: usize) -> Result<(), E> {
        self.values += values;
        self.bytes += bytes;
        within(self.values, MAX_VALUES, "there are over", "values")?;
        within(self.bytes, MAX_BYTES, "there are over", "bytes of text")
    }
}

fn within<E: de::Error>(count: usize, most: usize, before: &str, after: &str) -> Result<(), E> {
    if count > most { Err(E::custom(format!("{before} {most} {after}"))) } else { Ok(()) }
}

struct Walk<'a> {
    meter: &'a mut Meter,
    depth: usize,
}

impl Walk<'_> {
    /// Calls `next` one level deeper, until it returns that there are no more entries.
    fn entries<E: de::Error>(
        self,
        mut next: impl FnMut(&mut Meter, usize) -> Result<bool, E>,
    ) -> Result<(), E> {
        within(self.depth + 1, MAX_DEPTH, "values are nested over", "deep")?;
        let mut entries = 0;
        while next(self.meter, self.depth + 1)? {
            entries += 1;
            within(entries, MAX_ENTRIES, "a list or dictionary has over", "entries")?;
        }
        self.meter.count(1, 0)
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.meter.count(1, 0)
    }

    fn visit_bool<E: de::Error>(self, _: bool) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_i64<E: de::Error>(self, _: i64) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_u64<E: de::Error>(self, _: u64) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<(), E> {
        self.visit_unit()
    }

    /// A string may later be parsed as a list or dictionary, so count the values it could become.
    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        let separators = text.bytes().filter(|byte| b",[{".contains(byte)).count();
        // A run of spaces counts once, because most of a manifest's text is indentation.
        let words = text.split(' ').filter(|word| !word.is_empty()).count();
        self.meter.count(words.max(1) + separators, text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        self.entries(|meter, depth| Ok(list.next_element_seed(Walk { meter, depth })?.is_some()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.entries(|meter, depth| match map.next_key_seed(Walk { meter, depth })? {
            Some(()) => map.next_value_seed(Walk { meter, depth }).map(|()| true),
            None => Ok(false),
        })
    }
}
