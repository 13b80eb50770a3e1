//! Parses arbitrary YAML and keeps scalars as they were written, so that the password `0123` does
//! not become a number.

use std::{collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;
use serde_saphyr::Spanned;

#[derive(Default)]
pub(super) enum Node {
    #[default]
    Null,
    Text(String),
    /// A number or a boolean. The parser discards the original text, so it is read from the source.
    Typed,
    List(Vec<Spanned<Node>>),
    Map(BTreeMap<String, Spanned<Node>>),
}

/// Converts the node to JSON. Every scalar except null becomes a string.
pub(super) fn value(node: &Spanned<Node>, source: &str) -> Value {
    match &node.value {
        Node::Null => Value::Null,
        Node::Text(text) => text.as_str().into(),
        Node::Typed => {
            let span = node.defined.span();
            let [start, length] =
                [span.offset(), span.len()].map(|count| count.try_into().unwrap_or(usize::MAX));
            source.chars().skip(start).take(length).collect::<String>().into()
        }
        Node::List(items) => items.iter().map(|item| value(item, source)).collect(),
        Node::Map(members) => {
            members.iter().map(|(key, member)| (key, value(member, source))).collect()
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("YAML")
    }

    fn visit_unit<E: Error>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.to_owned()))
    }

    fn visit_bool<E: Error>(self, _: bool) -> Result<Node, E> {
        Ok(Node::Typed)
    }

    fn visit_i64<E: Error>(self, _: i64) -> Result<Node, E> {
        Ok(Node::Typed)
    }

    fn visit_u64<E: Error>(self, _: u64) -> Result<Node, E> {
        Ok(Node::Typed)
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<Node, E> {
        Ok(Node::Typed)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut members = BTreeMap::new();
        while let Some((key, member)) = map.next_entry::<Option<String>, _>()? {
            members.insert(key.unwrap_or_else(|| "null".to_owned()), member);
        }
        Ok(Node::Map(members))
    }
}
