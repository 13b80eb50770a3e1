//! Builds JSON from YAML 1.1, which is what Ansible and kubernetes.core read. Rust's libraries read
//! 1.2, in which `defaultMode: 0644` is a different number. No error quotes the text.

use std::collections::HashMap;

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{
    self, ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, StrInput, Tag,
};
use slipway_module::{
    limits::{MAX_BYTES, MAX_DEPTH, MAX_YAML_NODES},
    text,
};

use super::scalar;

const MERGE_KEY: &str = "<<";

/// The values and bytes built so far, including every copy of an anchored value.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    values: usize,
    bytes: usize,
}

/// Returns each document with the line that it starts at.
pub(super) fn parse(text: &str, size: &mut Size) -> Result<Vec<(usize, Value)>, String> {
    let options = granit_parser::options! { block_scalar_eof_without_line_feed: true };
    // Files that were joined with `cat` each keep their byte order mark.
    let text = text.replace("\n\u{feff}", "\n");
    let parser = Parser::new_from_str_with_options(&text, options);
    let mut builder = Builder { parser, size, anchors: HashMap::new(), at: Marker::new(0, 1, 0) };
    let mut documents = Vec::new();
    loop {
        match builder.next()? {
            Event::StreamEnd => return Ok(documents),
            event if event.is_node() => {
                documents.push((builder.at.line(), builder.value(event, 0)?));
            }
            _ => {}
        }
    }
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    size: &'a mut Size,
    anchors: HashMap<usize, Value>,
    at: Marker,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<Event<'a>, String> {
        let Some(parsed) = self.parser.next() else { return Ok(Event::StreamEnd) };
        let (event, span) = parsed.map_err(|error| malformed(&error))?;
        self.at = span.start;
        Ok(event)
    }

    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<Value, String> {
        self.count(depth, event.scalar().map_or(0, |(text, _)| text.len()))?;
        let anchor = event.anchor_id();
        let value = match event {
            Event::Scalar(text, style, _, tag) => self.scalar(&text, style, tag.as_deref())?,
            Event::SequenceStart(..) => self.list(depth)?,
            Event::MappingStart(..) => self.dictionary(depth)?,
            Event::Alias(id) => {
                let original = self
                    .anchors
                    .remove(&id)
                    .ok_or_else(|| self.fault("an alias refers to itself"))?;
                let copy = self.copy(&original, depth);
                self.anchors.insert(id, original);
                copy?
            }
            _ => return Err(self.fault("a value is missing")),
        };
        if let Some(id) = anchor {
            let copy = self.copy(&value, depth)?;
            self.anchors.insert(id, copy);
        }
        Ok(value)
    }

    fn scalar(&self, text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, String> {
        let value = match tag.map(Tag::core_suffix) {
            None if style == ScalarStyle::Plain => scalar::resolve(text),
            None | Some(Some("str")) => Ok(text.into()),
            Some(Some("bool" | "float" | "int" | "null")) => scalar::resolve(text),
            Some(_) => Err("a tag is not supported"),
        };
        value.map_err(|why| self.fault(why))
    }

    fn list(&mut self, depth: usize) -> Result<Value, String> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(items.into()),
                item => items.push(self.value(item, depth + 1)?),
            }
        }
    }

    /// If a key is repeated, the last one wins. Any key wins over a merged one.
    fn dictionary(&mut self, depth: usize) -> Result<Value, String> {
        let mut members = Map::new();
        loop {
            let key = self.next()?;
            if key == Event::MappingEnd {
                return Ok(members.into());
            }
            let is_merge = key.scalar() == Some((MERGE_KEY, ScalarStyle::Plain));
            let key = self.value(key, depth + 1)?;
            if key.is_object() || key.is_array() {
                return Err(
                    self.fault("a key is not text. If the file holds {{ }}, it is a template")
                );
            }
            // Only values count towards the limit.
            self.size.values -= 1;
            let member = self.next().and_then(|event| self.value(event, depth + 1))?;
            if !is_merge {
                members.insert(text::plain(&key), member);
                continue;
            }
            for merged in if let Value::Array(several) = member { several } else { vec![member] } {
                let Value::Object(merged) = merged else {
                    return Err(self.fault("only dictionaries can be merged"));
                };
                for (key, member) in merged {
                    members.entry(key).or_insert(member);
                }
            }
        }
    }

    fn copy(&mut self, value: &Value, depth: usize) -> Result<Value, String> {
        self.count(depth, value.as_str().map_or(0, str::len))?;
        match value {
            Value::Array(items) => items.iter().map(|item| self.copy(item, depth + 1)).collect(),
            Value::Object(members) => {
                self.size.bytes += members.keys().map(String::len).sum::<usize>();
                members
                    .iter()
                    .map(|(key, it)| Ok((key.clone(), self.copy(it, depth + 1)?)))
                    .collect()
            }
            scalar => Ok(scalar.clone()),
        }
    }

    fn count(&mut self, depth: usize, bytes: usize) -> Result<(), String> {
        self.size.values += 1;
        self.size.bytes += bytes;
        if self.size.values > MAX_YAML_NODES || self.size.bytes > MAX_BYTES || depth > MAX_DEPTH {
            return Err(self.fault(&format!(
                "with its aliases expanded, it has over {MAX_YAML_NODES} values, {MAX_DEPTH} levels \
                 or {} MiB",
                MAX_BYTES >> 20,
            )));
        }
        Ok(())
    }

    fn fault(&self, why: &str) -> String {
        located(&self.at, why)
    }
}

fn malformed(error: &ScanError) -> String {
    match error.kind() {
        // Only this error includes any of the text.
        ErrorKind::UnexpectedCharacter { .. } => located(error.marker(), "unexpected character"),
        _ => located(error.marker(), &error.info()),
    }
}

fn located(at: &Marker, why: &str) -> String {
    format!("at line {}, column {}, {why}", at.line(), at.col() + 1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;
    use slipway_kubernetes::testing::seeded;

    use super::*;

    fn read(text: &str) -> Result<Vec<Value>, String> {
        Ok(parse(text, &mut Size::default())?.into_iter().map(|(_, it)| it).collect())
    }

    #[test]
    fn own_keys_win_over_merged_ones_and_earlier_merges_over_later_ones() {
        let text = "- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 3, <<: [*a, *b], '<<': 4}";
        assert_eq!(read(text).unwrap()[0][2], json!({"x": 3, "y": 1, "z": 2, "<<": 4}));
    }

    #[test]
    fn an_error_gives_the_place_and_none_of_the_text() {
        for text in [
            "a: 1\nb: *hunter2",
            "a: 1\nb: @hunter2",
            "a: 1\nb: !hunter2 c",
            "a: 1\nb: \"\\hunter2\"",
        ] {
            let error = read(text).unwrap_err();
            assert!(error.starts_with("at line 2, column "), "{error}");
            assert!(!error.contains("hunter2") && !error.contains('@'), "{error}");
        }
    }

    #[test]
    fn aliases_cannot_exceed_the_limits() {
        let level = |n: usize| format!("- &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10));
        let wide = ["- &a0 x\n".to_owned()].into_iter().chain((1..10).map(level));
        let deep = (1..100).map(|n| format!("- &a{n} [*a{}]\n", n - 1));
        for text in
            [wide.collect(), ["- &a0 x\n".to_owned()].into_iter().chain(deep).collect::<String>()]
        {
            assert!(read(&text).unwrap_err().contains("aliases expanded"));
        }
        assert!(read("&a [*a]").unwrap_err().contains("itself"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_text_is_read_or_refused_with_its_place(text in r#"[-?:,\[\]{}#&*!|>'"%<=a019._ \n]{0,40}"#) {
            prop_assert!(read(&text).err().is_none_or(|error| error.starts_with("at line ")));
        }
    }
}
