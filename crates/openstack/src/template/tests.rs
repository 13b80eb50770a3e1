use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, from_value, json};

use super::{ObservedTemplate, TemplateOptions};
use crate::magnum::{Template, Write};

fn task() -> impl Strategy<Value = Value> {
    let option = |values: Value| proptest::sample::select(values.as_array().unwrap().clone());
    let options = [
        option(json!([null, "a", "b"])),
        option(json!([null, "", "http://proxy"])),
        option(json!([null, {}, {"heal": "true"}, {"heal": "True", "tag": "1"}])),
        option(json!([null, "", "old"])),
        option(json!([null, true, false])),
    ];
    options.prop_map(|[image, proxy, labels, tags, hidden]| {
        json!({
            "name": "t", "replace": true,
            "image": image, "http_proxy": proxy, "labels": labels, "tags": tags, "hidden": hidden,
        })
    })
}

fn stored(mut fields: Value) -> Template {
    fields["uuid"] = "1".into();
    from_value(fields).unwrap()
}

/// Returns the template as it would be after Magnum applied the write.
fn written(template: &Template, write: &Write, is_used: bool) -> Template {
    let Write::Now(request) = write else {
        let Write::ReplaceTemplate { fields, .. } = write else { panic!("{write:?}") };
        return stored(fields.clone());
    };
    let operations = request.body.as_ref().unwrap().as_array().unwrap();
    let mut template = template.clone();
    for operation in operations {
        let field = &operation["path"].as_str().unwrap()[1..];
        assert!(!is_used || operations.len() == 1 && matches!(field, "tags" | "hidden"));
        template.fields[field] = match field {
            "labels" | "hidden" => operation["value"].as_str().unwrap().parse().unwrap(),
            _ => operation["value"].clone(),
        };
    }
    template
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn once_a_plan_is_applied_the_next_is_empty(is_used: bool, tasks in proptest::collection::vec(task(), 1..5)) {
        let user = from_value(json!({"uuid": "2", "name": "c", "cluster_template_id": "1"})).unwrap();
        let mut observed = ObservedTemplate {
            template: Some(stored(json!({"name": "t", "coe": "kubernetes", "image_id": "a"}))),
            clusters: if is_used { vec![user] } else { vec![] },
            ..ObservedTemplate::default()
        };
        for task in tasks {
            let options: TemplateOptions = from_value(task).unwrap();
            for step in options.plan(&observed).steps() {
                observed.template = observed.template.map(|it| written(&it, &step.action, is_used));
            }
            let next = options.plan(&observed);
            prop_assert_eq!((next.steps().count(), next.refusals.len()), (0, 0));
        }
    }
}
