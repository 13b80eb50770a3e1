//! A StatefulSet's claims are migrated, and its template is changed.

use std::collections::BTreeSet;

use slipway_kubernetes::{
    client::{Document, Object},
    json::without_nulls,
    manage::ObjectSettings,
};
use slipway_module::{Change, fields::Settings};

use super::migration::{Migration, design_all};
use crate::{
    claim::ClaimSettings,
    transfer::{
        Goal, TransferOptions,
        design::{Designer, namespaces_of},
        record::Stage,
        stages::{TemplateChange, Work},
    },
};

pub(crate) struct SetChange<'a> {
    pub(crate) set: &'a Document,
    pub(crate) template: &'a str,
    pub(crate) current: &'a ClaimSettings,
    pub(crate) wanted: &'a ClaimSettings,
    pub(crate) migrations: Vec<Migration<'a>>,
    pub(crate) options: &'a TransferOptions,
}

impl SetChange<'_> {
    pub(crate) fn is_needed(&self) -> bool {
        !self.migrations.is_empty() || !self.current.differences(self.wanted).is_empty()
    }

    fn template_stage(&self, designer: &mut Designer<'_>) -> Option<Stage> {
        let differences = self.current.differences(self.wanted);
        if differences.is_empty() {
            return None;
        }
        let (key, subject, template) = (self.set.key(), self.set.subject(), self.template);
        if let Some(finalizer) = self.set.metadata().finalizers.iter().flatten().next() {
            designer.needs(&format!(
                "its template can be changed only by creating it again, which its finalizer \
                 {finalizer} would block. Remove the finalizer first"
            ));
        }
        let patch = without_nulls(self.current.changes(self.wanted).manifest());
        let change = TemplateChange::new(&key, template, patch);
        designer.try_creation(self.set.kind(), &key, change.manifest(self.set));
        let sentence = format!("Create {subject} again with its new template {template}.");
        let work = Work::ChangeTemplate(change.into());
        Some(Stage::reported(work, Change::update(subject, &differences), sentence))
    }
}

impl Goal for SetChange<'_> {
    fn namespaces(&self) -> BTreeSet<String> {
        namespaces_of([&self.set.key()])
    }

    fn options(&self) -> &TransferOptions {
        self.options
    }

    fn design(&self, designer: &mut Designer<'_>) -> Result<(), String> {
        let last = self.template_stage(designer);
        design_all(&self.migrations, last, designer)
    }
}
