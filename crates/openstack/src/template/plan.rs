//! Plans the steps for a template, or refuses the task.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use slipway_module::{
    Change, NOT_YET_KNOWN, State,
    fields::{Difference, Settings},
    secret, text,
};

use super::{ObservedTemplate, TemplateSummary, retired_name, settings::TemplateSettings};
use crate::{
    Plan, Step,
    magnum::{self, Cluster, Template, Write, is_id, json_patch, with_api_fields},
};

#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct TemplateOptions {
    /// The template's name, or the id of an existing template.
    pub(super) name: String,
    /// Whether the template should exist. A template that a cluster uses is never deleted.
    #[serde(default)]
    state: State,
    #[serde(flatten)]
    settings: TemplateSettings,
    /// Allow changing a template that clusters use, by creating a new template under its name. The
    /// old template is renamed to `NAME-<first 8 characters of its id>`, and its clusters keep it
    /// until they are upgraded. `state: absent` also deletes the renamed templates.
    #[serde(default)]
    replace: bool,
}

impl TemplateOptions {
    pub(crate) fn conceal_passwords(&self) {
        for proxy in [&self.settings.http_proxy, &self.settings.https_proxy].into_iter().flatten() {
            secret::conceal_password_in(proxy);
        }
    }

    /// Whether the task would change or delete an existing template.
    pub(super) fn touches(&self, observed: &ObservedTemplate) -> bool {
        match self.state {
            State::Present => {
                observed.template.as_ref().is_some_and(|it| !self.differences(it).is_empty())
            }
            State::Absent => observed.template.is_some() || !observed.retired.is_empty(),
        }
    }

    pub(crate) fn plan(&self, observed: &ObservedTemplate) -> Plan {
        let mut plan = Plan::default();
        if let Some(duplicate) = &observed.duplicate {
            let deletion = deletion(&duplicate.id, &duplicate.id);
            plan.push(duplicate.withdrawal(&subject(self.name.trim()), deletion));
            return plan;
        }
        match (self.state, &observed.template) {
            (State::Present, None) => self.create(observed, &mut plan),
            (State::Present, Some(template)) => {
                self.change(template, &observed.users(template), &mut plan);
            }
            (State::Absent, template) => {
                for template in template.iter().chain(&observed.retired) {
                    delete(template, &observed.users(template), &mut plan);
                }
            }
        }
        plan
    }

    pub(crate) fn summary(&self, observed: &ObservedTemplate) -> Option<TemplateSummary> {
        let template = observed.template.as_ref();
        let is_replaced = self
            .plan(observed)
            .steps()
            .any(|step| matches!(step.action, Write::ReplaceTemplate { .. }));
        let id = template.filter(|_| !is_replaced).map_or(NOT_YET_KNOWN, |template| &template.uuid);
        let base = template.or(self.predecessor(observed));
        let mut fields =
            base.map_or_else(TemplateSettings::magnum_defaults, |it| it.fields.clone());
        let wanted = TemplateSettings::of(&fields).updated(&self.settings);
        let mut changes =
            wanted.to_create(template.map_or(self.name.trim(), |template| &template.name));
        (changes["id"], changes["uuid"]) = (id.into(), id.into());
        fields.as_object_mut()?.retain(|field, _| json!(wanted)[field] != "");
        (self.state == State::Present).then(|| with_api_fields(&fields, &changes))
    }

    fn differences(&self, template: &Template) -> Vec<Difference> {
        TemplateSettings::of(&template.fields).differences(&self.settings)
    }

    /// The template to take settings from if an interrupted replacement renamed the old template
    /// and did not create the new one.
    fn predecessor<'a>(&self, observed: &'a ObservedTemplate) -> Option<&'a Template> {
        observed.retired.last().filter(|_| self.replace)
    }

    fn create(&self, observed: &ObservedTemplate, plan: &mut Plan) {
        let name = self.name.trim();
        let settings = match self.predecessor(observed) {
            Some(old) => TemplateSettings::of(&old.fields).updated(&self.settings),
            None => self.settings.clone(),
        };
        if is_id(name) {
            plan.refuse(format!(
                "There is no cluster template with the id {name}. To create one, give a name."
            ));
        } else if settings.coe.is_none() || settings.image.is_none() {
            plan.refuse(format!("Cannot create cluster template {name}: it does not exist yet, so give its coe and image."));
        }
        let write =
            Write::CreateTemplate { name: name.to_owned(), fields: settings.to_create(name) };
        plan.push(Step::new(Change::creation(subject(name), self.settings.view()), write));
    }

    fn change(&self, template: &Template, users: &[&Cluster], plan: &mut Plan) {
        let Template { uuid: id, name, .. } = template;
        let (current, differences) =
            (TemplateSettings::of(&template.fields), self.differences(template));
        let target = current.updated(&self.settings);
        let patch = |differences: &[Difference], operations| {
            let request = magnum::patch(
                format!("change {}", subject(name)),
                &format!("clustertemplates/{id}"),
                operations,
            );
            Step::new(Change::update(subject(name), differences), Write::Now(request))
        };
        let operations = json_patch(&current, &target);
        let frozen: Vec<_> =
            differences.iter().filter(|difference| !can_change_in_use(difference)).collect();

        if users.is_empty() {
            // Send no empty patch: even that fails once a cluster uses the template.
            plan.extend((!differences.is_empty()).then(|| patch(&differences, operations)));
        } else if frozen.is_empty() {
            // On a template that is in use, Magnum accepts only one change per request.
            for (difference, operation) in differences.chunks(1).zip(operations) {
                plan.push(patch(difference, vec![operation]));
            }
        } else if self.replace {
            let (retired_name, fields) = (retired_name(name, id), target.to_create(name));
            let write =
                Write::ReplaceTemplate { id: id.clone(), name: name.clone(), retired_name, fields };
            plan.push(Step::new(Change::update(subject(name), &differences), write));
        } else {
            plan.refuse(format!(
                "Cannot change {}, {}: it is used by {}. Make a new template, under another name \
                 or with replace: true, and upgrade the clusters to it.",
                subject(name),
                text::all_of(frozen),
                names(users),
            ));
        }
    }
}

fn can_change_in_use(difference: &Difference) -> bool {
    matches!(difference.field, "tags" | "hidden")
        || difference.field == "public" && difference.wanted == true
}

fn delete(Template { uuid, name, .. }: &Template, users: &[&Cluster], plan: &mut Plan) {
    if users.iter().any(|cluster| !cluster.status.is_deleting_or_deleted()) {
        let (subject, users) = (subject(name), names(users));
        return plan.refuse(format!(
            "Cannot delete {subject}: it is used by {users}. Delete or upgrade the clusters that \
             use it first."
        ));
    }
    plan.hold_for(users.iter().map(|cluster| cluster.idle_verdict()));
    plan.push(deletion(uuid, name));
}

fn deletion(id: &str, name: &str) -> Step {
    let request =
        magnum::delete(format!("delete {}", subject(name)), &format!("clustertemplates/{id}"));
    Step::new(Change::deletion(subject(name)), Write::Now(request))
}

fn subject(name: &str) -> String {
    format!("cluster template {name}")
}

fn names(clusters: &[&Cluster]) -> String {
    text::named("cluster", clusters.iter().map(|cluster| &cluster.name))
}
