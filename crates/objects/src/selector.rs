//! Label selectors in kubectl's syntax, such as `app=shop,tier in (hot, warm),!canary`.

use serde_json::{Value, json};
use slipway_kubernetes::values::Selector;
use slipway_module::Failure;

/// Joins the selectors for a query. `None` if there are none.
pub(crate) fn query(selectors: &[String]) -> Option<String> {
    (!selectors.is_empty()).then(|| selectors.join(","))
}

/// A blank selector is an error, because the server would match every object with it.
pub(crate) fn parse(option: &str, selectors: &[String]) -> Result<Option<Selector>, Failure> {
    let Some(query) = query(selectors) else { return Ok(None) };
    let mut is_in_set = false;
    let terms = query.split(|c| {
        is_in_set = c == '(' || is_in_set && c != ')';
        c == ',' && !is_in_set
    });
    let requirements: Option<Value> = terms.map(|term| requirement(term.trim())).collect();
    let selector = requirements
        .and_then(|it| serde_json::from_value(json!({"match_expressions": it})).ok())
        .filter(|it: &Selector| it.check().is_ok());
    selector.map(Some).ok_or_else(|| {
        Failure::new(format!(
            "{option}: {query:?} is not a valid selector. Write each like app=shop, app!=shop, \
             app in (a, b), app or !app."
        ))
    })
}

fn requirement(term: &str) -> Option<Value> {
    let (key, operator, values) = if let Some((head, set)) = term.split_once('(') {
        let (key, operator) = head.trim().split_once(char::is_whitespace)?;
        let operator =
            [("in", "In"), ("notin", "NotIn")].into_iter().find(|it| it.0 == operator.trim())?.1;
        (key, operator, set.strip_suffix(')')?.split(',').collect())
    } else if let Some((key, value)) = term.split_once("!=") {
        (key, "NotIn", vec![value])
    } else if let Some((key, value)) = term.split_once("==").or_else(|| term.split_once('=')) {
        (key, "In", vec![value])
    } else if let Some(key) = term.strip_prefix('!') {
        (key, "DoesNotExist", vec![])
    } else {
        (term, "Exists", vec![])
    };
    let values: Vec<&str> = values.into_iter().map(str::trim).collect();
    Some(json!({"key": key.trim(), "operator": operator, "values": values}))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn each_form_matches_as_on_the_server() {
        let labels = BTreeMap::from([
            ("a".to_owned(), "1".to_owned()),
            ("x.io/b".to_owned(), String::new()),
        ]);
        let matches =
            |text: &str| Some(parse("", &[text.to_owned()]).ok()??.matches(Some(&labels)));
        for text in
            ["a=1", "a == 1", "a!=2,c!=1", "a in (2, 1),x.io/b", "a notin(2)", "! c", "x.io/b="]
        {
            assert_eq!(matches(text), Some(true), "{text}");
        }
        for text in ["a=2", "a=1,c", "c in (1)", "a notin (1,2)", "!a"] {
            assert_eq!(matches(text), Some(false), "{text}");
        }
        for text in ["", " ", "a=1,", "a in (1", "a within (1)", "a=b c", "=1"] {
            assert_eq!(matches(text), None, "{text}");
        }
    }
}
