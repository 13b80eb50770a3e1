//! Plans the steps for a project, in dependency order.

use serde_json::{Value, json};
use slipway_cloud::{Lenient, Method, Request};
use slipway_module::{
    Change, NOT_YET_KNOWN, State,
    fields::{self, Difference},
    text,
};

use super::{ObservedProject, ProjectOptions, grants};
use crate::{
    Plan, Step,
    google::{Follow, Host, Write},
    labels::{self, Relabelling},
    values::Parent,
};

const MAX_SERVICES_PER_BATCH: usize = 20;

impl ProjectOptions {
    pub(crate) fn plan(&self, observed: &ObservedProject) -> Plan {
        let mut plan = Plan::default();
        if let Some(refusal) = self.refusal(observed) {
            plan.refuse(refusal);
            return plan;
        }
        let mut steps = Vec::new();
        if observed.project.is_null() {
            steps.push(self.creation());
        } else {
            steps.extend(
                self.relocation(observed).into_iter().chain(self.name_and_labels_update(observed)),
            );
        }
        steps.extend(self.billing(observed).into_iter().chain(self.enabling(observed)));
        steps.extend(self.attachment(observed).into_iter().chain(self.granting(observed)));
        observed.own_operation.queue(&mut plan, [], steps);
        plan
    }

    fn refusal(&self, observed: &ObservedProject) -> Option<String> {
        let subject = self.subject();
        let hosts = observed.host.as_deref().zip(self.vpc_host_project.as_deref());
        Some(match hosts {
            _ if self.state == State::Absent => format!(
                "Cannot delete {subject}: this module never deletes a project, since everything \
                 in it would be deleted too. Use gcloud projects delete."
            ),
            _ if observed.project["state"] == "DELETE_REQUESTED" => format!(
                "The {subject} is being deleted. Restore it with gcloud projects undelete, or choose \
                 another id."
            ),
            _ if self.vpc_host_project.as_ref() == Some(&self.name) => {
                format!("The {subject} cannot be its own vpc_host_project. Leave that option out.")
            }
            Some((current, wanted)) if current != wanted => format!(
                "Cannot change {subject}, vpc_host_project from {current} to {wanted}: whatever uses \
                 the old network would lose it. Detach the project yourself first."
            ),
            _ => return None,
        })
    }

    fn creation(&self) -> Step {
        let parent = self.folder_id.as_ref().map(Parent::path);
        let (shown, all) =
            self.relabelling(&Value::Null).map(|it| (it.difference.wanted, it.all)).unzip();
        let view = fields::show(
            &json!({"display_name": self.display_name, "folder_id": parent, "labels": shown}),
        );
        let body = json!({"projectId": self.name, "displayName": self.display_name, "parent": parent, "labels": all});
        let request =
            Request::post(format!("create {}", self.subject()), "projects", fields::show(&body));
        Step::new(
            Change::creation(self.subject(), view.as_object().cloned().unwrap_or_default()),
            self.write(Host::ResourceManager, request, Follow::ByName),
        )
    }

    fn relocation(&self, observed: &ObservedProject) -> Option<Step> {
        let wanted = self.folder_id.as_ref()?.path();
        let difference = differing("folder_id", &observed.project["parent"], json!(wanted))?;
        let (action, path) = (
            format!("move {} to {wanted}", self.subject()),
            format!("{}:move", observed.project["name"].text()),
        );
        let request = Request::post(action, path, json!({"destinationParent": wanted}));
        Some(self.update(&[difference], Host::ResourceManager, request, Follow::ByName))
    }

    fn name_and_labels_update(
        &self,
        ObservedProject { project, .. }: &ObservedProject,
    ) -> Option<Step> {
        let name = self.display_name.as_ref().and_then(|wanted| {
            Some((
                "displayName",
                json!(wanted),
                differing("display_name", &project["displayName"], json!(wanted))?,
            ))
        });
        let labels =
            self.relabelling(&project["labels"]).map(|it| ("labels", it.all, it.difference));
        let (mut body, mut mask, mut differences) =
            (json!({"etag": project["etag"]}), vec![], vec![]);
        for (field, value, difference) in name.into_iter().chain(labels) {
            body[field] = value;
            mask.push(field);
            differences.push(difference);
        }
        let path = format!("{}?updateMask={}", project["name"].text(), mask.join(","));
        let request =
            Request::new(format!("update {}", self.subject()), Method::PATCH, path).json(body);
        (!mask.is_empty())
            .then(|| self.update(&differences, Host::ResourceManager, request, Follow::ByName))
    }

    fn billing(&self, observed: &ObservedProject) -> Option<Step> {
        let wanted = self.billing_account_id.as_ref()?.id();
        let difference =
            differing("billing_account_id", &json!(observed.billing_account), json!(wanted))?;
        let action = format!("bill {} to account {wanted}", self.subject());
        let request = Request::new(action, Method::PUT, format!("{}/billingInfo", self.path()))
            .json(json!({"billingAccountName": format!("billingAccounts/{wanted}")}));
        Some(self.update(&[difference], Host::Billing, request, Follow::Nowhere))
    }

    fn enabling(&self, observed: &ObservedProject) -> Vec<Step> {
        let missing: Vec<String> =
            self.services().difference(&observed.services).cloned().collect();
        let steps = missing.chunks(MAX_SERVICES_PER_BATCH).map(|services| {
            let action = format!("enable {} in {}", text::all_of(services), self.subject());
            let (method, body) = match services {
                // Google has been known to refuse a batch with only one service.
                [only] => (format!("/{only}:enable"), json!({})),
                _ => (":batchEnable".to_owned(), json!({"serviceIds": services})),
            };
            let request = Request::post(action, format!("{}/services{method}", self.path()), body);
            self.update(
                &[addition("services", services)],
                Host::ServiceUsage,
                request,
                Follow::ByName,
            )
            .for_part(services.join(","))
        });
        steps.collect()
    }

    fn attachment(&self, observed: &ObservedProject) -> Option<Step> {
        let host = self.vpc_host_project.as_ref()?;
        let difference = differing("vpc_host_project", &json!(observed.host), json!(host))?;
        let request = Request::post(
            format!("attach {} to the Shared VPC of {host}", self.subject()),
            format!("projects/{host}/enableXpnResource"),
            json!({"xpnResource": {"id": self.name, "type": "PROJECT"}}),
        );
        Some(self.update(
            &[difference],
            Host::Compute,
            request,
            Follow::InCompute(host.to_string()),
        ))
    }

    fn granting(&self, observed: &ObservedProject) -> Option<Step> {
        let host = self.vpc_host_project.as_ref()?;
        let number = observed.number();
        let (policy, missing) =
            grants::added(&observed.host_policy, number.as_deref().unwrap_or(NOT_YET_KNOWN));
        let request = Request::post(
            format!("let GKE in {} use the Shared VPC of {host}", self.subject()),
            format!("projects/{host}:setIamPolicy"),
            json!({"policy": policy, "updateMask": "bindings,etag"}),
        );
        let change = Change::update(
            format!("IAM policy of project {host}"),
            &[addition("grants", &missing)],
        );
        (!missing.is_empty())
            .then(|| Step::new(change, self.write(Host::ResourceManager, request, Follow::Nowhere)))
    }

    fn relabelling(&self, current: &Value) -> Option<Relabelling> {
        labels::change("labels", current, self.labels.as_ref()?.pairs())
    }

    fn update(
        &self,
        differences: &[Difference],
        host: Host,
        request: Request,
        follow: Follow,
    ) -> Step {
        Step::new(Change::update(self.subject(), differences), self.write(host, request, follow))
    }

    fn write(&self, host: Host, request: Request, follow: Follow) -> Write {
        Write { host, request, queue: self.path(), follow }
    }

    fn subject(&self) -> String {
        format!("project {}", self.name)
    }
}

fn differing(field: &'static str, current: &Value, wanted: Value) -> Option<Difference> {
    (*current != wanted).then(|| Difference::in_place(field, current.clone(), wanted))
}

fn addition(field: &'static str, added: &[String]) -> Difference {
    Difference::in_place(field, json!([]), json!(added))
}
