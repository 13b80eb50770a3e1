use slipway_kubernetes::{
    client::Object,
    manage::{self, Plan},
};
use slipway_module::Verdict;

use crate::{claim::Claim, class::Class, volume::Volume};

/// Storage objects to delete directly, without the checks that protect data.
#[derive(Default)]
pub(super) struct DeletionSet<'a> {
    pub(super) claims: Vec<&'a Claim>,
    pub(super) volumes: Vec<&'a Volume>,
    pub(super) classes: Vec<&'a Class>,
}

impl DeletionSet<'_> {
    pub(super) fn plan(&self, plan: &mut Plan) {
        fn delete<K: Object>(objects: &[&K], plan: &mut Plan) {
            let staying = objects.iter().filter(|object| !object.is_terminating());
            plan.extend(staying.map(|object| manage::delete(*object)));
        }
        delete(&self.claims, plan);
        delete(&self.volumes, plan);
        delete(&self.classes, plan);
    }

    pub(super) fn gone(&self) -> impl Iterator<Item = Verdict> {
        let claims = self.claims.iter().map(|claim| manage::gone(Some(*claim)));
        let volumes = self.volumes.iter().map(|volume| manage::gone(Some(*volume)));
        claims.chain(volumes).chain(self.classes.iter().map(|class| manage::gone(Some(*class))))
    }
}
