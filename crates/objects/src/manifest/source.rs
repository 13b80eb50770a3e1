//! Reads documents from the task, a file, a URL or a rendered template.

use std::{path::Path, time::Duration};

use serde_json::{Map, Value};
use slipway_cloud::{Client, Request};
use slipway_http::Tls;
use slipway_module::{Failure, input, text};

use super::yaml::{self, Size};

const DOWNLOAD_TIMEOUT: Duration = Duration::from_mins(1);

#[derive(Default)]
pub(super) struct Documents {
    /// Each document, after the words that name it in a message.
    list: Vec<(String, Value)>,
    /// The limits apply to all of a task's YAML together.
    size: Size,
}

impl Documents {
    /// Leaves out the empty documents.
    pub(super) fn into_list(self) -> impl Iterator<Item = (String, Value)> {
        let is_empty = |it: &Value| it.is_null() || it.as_object().is_some_and(Map::is_empty);
        self.list.into_iter().filter(move |(_, document)| !is_empty(document))
    }

    pub(super) fn add_given(&mut self, origin: &str, given: &Value) -> Result<(), Failure> {
        match given {
            Value::String(text) => self.add_text(origin, text)?,
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.add_given(&format!("{origin}[{index}]"), item)?;
                }
            }
            object => self.list.push((origin.to_owned(), object.clone())),
        }
        Ok(())
    }

    /// The action plugin replaces the option with a list of `path` and `rendered`.
    pub(super) fn add_templates(&mut self, templates: &Value) -> Result<(), Failure> {
        let list =
            templates.as_array().filter(|it| it.iter().all(|it| it.get("rendered").is_some()));
        let list = list.ok_or_else(|| {
            Failure::new(
                "template: only Ansible can render it. Call the module as slipway.infra.k8s, or \
                 use definition.",
            )
        })?;
        list.iter().try_for_each(|template| {
            let origin = format!("the rendered {}", text::plain(&template["path"]));
            self.add_given(&origin, &template["rendered"])
        })
    }

    pub(super) fn add_file_or_url(&mut self, src: &str) -> Result<(), Failure> {
        let Some((scheme, rest)) = src.split_once("://").filter(|_| !src.contains('\n')) else {
            let name = input::quotable(src);
            let text = input::file(Path::new(src)).map_err(|error| unreadable(name, error))?;
            return self.add_text(name, &text);
        };
        // A URL's user and query may be credentials.
        let address = rest.split(['?', '#']).next().unwrap_or(rest);
        let name = format!("{scheme}://{}", address.rsplit('@').next().unwrap_or(address));
        let client = Client::new(Tls::default(), DOWNLOAD_TIMEOUT, |_| None);
        let reply = client.send(&Request::download(format!("download {name}"), src))?;
        let text = input::text(reply.body.as_slice()).map_err(|error| unreadable(&name, error))?;
        self.add_text(&name, &text)
    }

    fn add_text(&mut self, origin: &str, text: &str) -> Result<(), Failure> {
        let documents = yaml::parse(text, &mut self.size).map_err(|why| unreadable(origin, why))?;
        for (line, document) in documents {
            let name = format!("the document at line {line} of {origin}");
            match document {
                Value::Array(items) => {
                    self.list.extend(items.into_iter().map(|it| (name.clone(), it)));
                }
                document => self.list.push((name, document)),
            }
        }
        Ok(())
    }
}

fn unreadable(origin: &str, cause: impl std::fmt::Display) -> Failure {
    Failure::new(format!("Cannot read {origin}: {cause}."))
}
