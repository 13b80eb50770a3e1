//! Cluster templates.

mod plan;
mod settings;
mod summary;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value};
use slipway_cloud::{Duplicate, Ranking, SameNamed, only_one};
use slipway_module::{Failure, NOT_YET_KNOWN, View, fields::Settings, secret};

use self::settings::TemplateSettings;
pub(crate) use self::{plan::TemplateOptions, summary::TemplateSummary};
use crate::magnum::{BRIEF_GRACE, Cluster, Reader, Template, ambiguous};

/// The template that the task names, and what is needed to decide whether it can change.
#[derive(Default)]
pub(crate) struct ObservedTemplate {
    pub(crate) template: Option<Template>,
    /// The template that this run created, if another run created one of the same name first.
    duplicate: Option<Duplicate>,
    /// Earlier templates of this name that `replace` renamed, oldest first.
    retired: Vec<Template>,
    /// Every visible cluster. They are read only if there is something to change.
    clusters: Vec<Cluster>,
}

impl ObservedTemplate {
    pub(crate) fn read(reader: &Reader, options: &TemplateOptions) -> Result<Self, Failure> {
        let name = options.name.trim();
        let (all, created) = (reader.settled_templates()?, reader.created_id());
        let same_named =
            all.iter().filter(|it| it.name == name && reader.owns(it)).map(|it| SameNamed {
                id: &it.uuid,
                is_own: created.as_ref() == Some(&it.uuid),
                is_leaving: false,
            });
        if let duplicate @ Some(_) = Duplicate::among(same_named, Ranking::OldestFirst) {
            return Ok(Self { duplicate, ..Self::default() });
        }
        let template = find(reader, &all, name, false)?.cloned();
        let name = template.as_ref().map_or(name, |template| &template.name);
        let is_retired =
            |old: &Template| old.name == retired_name(name, &old.uuid) && reader.owns(old);
        let retired = all.into_iter().filter(is_retired).collect();
        let mut observed = Self { template, retired, ..Self::default() };
        if options.touches(&observed) {
            observed.clusters = reader.clusters()?;
        }
        Ok(observed)
    }

    fn users(&self, template: &Template) -> Vec<&Cluster> {
        self.clusters.iter().filter(|cluster| cluster.template_id == template.uuid).collect()
    }
}

/// Finds a template by name or id. The project's own template takes precedence over a public one of
/// the same name.
pub(crate) fn find<'a>(
    reader: &Reader,
    templates: &'a [Template],
    name_or_id: &str,
    or_public: bool,
) -> Result<Option<&'a Template>, Failure> {
    if let Some(template) =
        templates.iter().find(|template| template.uuid.eq_ignore_ascii_case(name_or_id))
    {
        return Ok(Some(template));
    }
    let named = templates.iter().filter(|template| template.name == name_or_id);
    let (mut candidates, others): (Vec<_>, Vec<_>) =
        named.partition(|template| reader.owns(template));
    if candidates.is_empty() && or_public {
        candidates.extend(others.into_iter().filter(|template| template.fields["public"] == true));
    }
    only_one("cluster template", name_or_id, candidates, |template| &template.uuid)
        .map_err(|why| ambiguous(&why, BRIEF_GRACE))
}

/// Converts a template task's result to a template. In check mode, the result is a prediction.
pub(crate) fn from_result(result: &Map<String, Value>) -> Template {
    let text = |key| result.get(key).and_then(Value::as_str).unwrap_or(NOT_YET_KNOWN).to_owned();
    let fields = result.iter().map(|(key, value)| (key.trim_start_matches("is_"), value.clone()));
    Template { uuid: text("id"), name: text("name"), project_id: None, fields: fields.collect() }
}

/// The template's settings that affect a cluster, by option name, except the labels and the driver.
pub(crate) fn cluster_settings(template: &Template) -> View {
    let mut view = TemplateSettings::of(&template.fields).view();
    view.retain(|name, value| {
        value != "" && !matches!(&**name, "labels" | "driver" | "tags" | "public" | "hidden")
    });
    view
}

/// Compares two values, allowing for the masked proxy password in a template task's result.
pub(crate) fn is_same(stored: &Value, wanted: &Value) -> bool {
    let masked = stored.as_str().map(|text| {
        let mut text = text.to_owned();
        secret::redact(&mut text);
        text
    });
    stored == wanted || masked.is_some_and(|text| *wanted == text)
}

/// The name that a replaced template gets. Part of its id is included, so that no other template
/// can be mistaken for a replaced one. These names exist in users' clouds: never change the format.
fn retired_name(name: &str, id: &str) -> String {
    format!("{name:.246}-{id:.8}")
}
