use slipway_module::Verdict;

use super::Plan;
use crate::{claim::Claim, class::Class, client::Object, volume::Volume};

/// Storage objects to delete as they are, without the guards that protect data.
#[derive(Default)]
pub(crate) struct Leftovers<'a> {
    pub(crate) claims: Vec<&'a Claim>,
    pub(crate) volumes: Vec<&'a Volume>,
    pub(crate) classes: Vec<&'a Class>,
}

impl Leftovers<'_> {
    pub(crate) fn plan(&self, plan: &mut Plan) {
        fn delete<K: Object>(objects: &[&K], plan: &mut Plan) {
            let staying = objects.iter().filter(|object| !object.is_terminating());
            plan.extend(staying.map(|object| super::delete(*object)));
        }
        delete(&self.claims, plan);
        delete(&self.volumes, plan);
        delete(&self.classes, plan);
    }

    pub(crate) fn gone(&self) -> impl Iterator<Item = Verdict> {
        let claims = self.claims.iter().map(|claim| super::gone(Some(*claim)));
        let volumes = self.volumes.iter().map(|volume| super::gone(Some(*volume)));
        claims.chain(volumes).chain(self.classes.iter().map(|class| super::gone(Some(*class))))
    }
}
