//! Renames the fields in the diff to match `nfs_provisioner`'s options, instead of the underlying
//! objects' settings.

use serde_json::{Value, json};
use slipway_kubernetes::{client::Key, manage::Plan};
use slipway_module::View;

use super::{names::ALLOWED_CLIENTS, observed::ObservedProvisioner};
use crate::{
    claim::Claim,
    class::{Class, Layout},
};

pub(super) fn use_option_names(observed: &ObservedProvisioner, class: &Key, plan: &mut Plan) {
    let server = &observed.server.deployment;
    for view in plan.views_of(&server.subject()) {
        rename(view, &[("image", "server_image"), ("resources", "server_resources")]);
    }
    for view in plan.views_of(&server.key.subject::<Claim>()) {
        rename(view, &[("size", "storage_size")]);
        let annotations = view.get_mut("annotations").and_then(Value::as_object_mut);
        let allowed = annotations.and_then(|annotations| annotations.shift_remove(ALLOWED_CLIENTS));
        if let Some(ranges) = allowed.as_ref().and_then(Value::as_str) {
            view.insert("allowed_clients".to_owned(), ranges.split_terminator(',').collect());
        }
        view.retain(|field, value| field != "annotations" || *value != json!({}));
    }
    for view in plan.views_of(&class.subject::<Class>()) {
        rename(view, &[("default", "default_class"), ("provisioner", "name")]);
        let parameters =
            view.shift_remove("parameters").and_then(|all| serde_json::from_value(all).ok());
        if let Some(Value::Object(layout)) = parameters.map(|all| json!(Layout::of(&all))) {
            view.extend(layout);
        }
    }
}

fn rename(view: &mut View, names: &[(&str, &str)]) {
    for (field, option) in names {
        if let Some(value) = view.shift_remove(*field) {
            view.insert((*option).to_owned(), value);
        }
    }
}
