//! Signing in, and reads.

use std::{cell::OnceCell, rc::Rc, time::Duration};

use serde_json::Value;
use slipway_cloud::{
    Client, Credentials, Error, Lenient, Pem, Reply, Request, Service, StatusCode, Tls,
};
use slipway_module::{Failure, Ledger};

use super::{
    Collection, Created, Offer,
    iam::{self, ApiKey, SIGN_IN},
    options::Connection,
};

/// The creation of an instance is answered only once it is placed.
const TIMEOUT: Duration = Duration::from_mins(5);

pub(crate) struct Reader {
    service: Service<ApiKey>,
    /// The workspace's id.
    pub(crate) workspace: String,
    zone: String,
    offer: OnceCell<Rc<Offer>>,
    pub(super) ledger: Ledger<Created>,
}

impl Reader {
    pub(super) fn connect(options: &Connection, ledger: Ledger<Created>) -> Result<Self, Failure> {
        let needs = |option| Failure::new(format!("Cannot {SIGN_IN}: give {option}."));
        let key = options.api_key.clone().ok_or_else(|| needs("api_key"))?;
        let site = options.site().map_err(needs)?;

        let tls = Tls { authorities: options.ca_cert.as_deref().map(Pem::from), ..Tls::default() };
        let client = Client::new(tls, TIMEOUT, explain);
        let key = ApiKey { key, token_url: options.token_url() };
        let token = key.renew(&client)?;
        let crn = site.crn(iam::account_of(&token));
        let crn =
            crn.ok_or_else(|| needs("the workspace's CRN, since the token names no account"))?;
        let mut service = Service::new(client, &options.api_url(&site), key, token);
        service.set_header("CRN", crn);
        service.set_header("Accept", "application/json".to_owned());
        Ok(Self { service, workspace: site.id, zone: site.zone, offer: OnceCell::new(), ledger })
    }

    pub(crate) fn list(&self, collection: &Collection) -> Result<Vec<Value>, Error> {
        let action = format!("list the {}s of workspace {}", collection.noun(), self.workspace);
        let reply = match self.send(Request::get(action, collection.path())) {
            // What it belongs to has just gone.
            Err(error)
                if is_gone(&error)
                    && matches!(
                        collection,
                        Collection::Interfaces(_) | Collection::Attachments(_)
                    ) =>
            {
                return Ok(Vec::new());
            }
            reply => reply?,
        };
        let listing: Value = reply.json()?;
        // Taking another reply for an empty list would lead to a duplicate.
        Ok(listing.get(collection.list_key()).ok_or_else(|| reply.garbled())?.items().to_vec())
    }

    /// It is read once in a run.
    pub(super) fn offer(&self) -> Result<Rc<Offer>, Error> {
        if let Some(offer) = self.offer.get() {
            return Ok(offer.clone());
        }
        let read = |what: &str, path: &str| {
            match self.send(Request::get(format!("read the {what} of {}", self.zone), path)) {
                // As for a datacenter on a customer's premises.
                Err(error) if is_withheld(&error) => Ok(Value::Null),
                reply => reply?.json(),
            }
        };
        let datacenter = read("system types", &format!("v1/datacenters/{}", self.zone))?;
        let offer = Offer::new(&datacenter, &read("storage tiers", "~/storage-tiers")?);
        Ok(self.offer.get_or_init(|| offer.into()).clone())
    }

    /// With the fields that a list leaves out.
    pub(super) fn find(
        &self,
        collection: &Collection,
        listed: &Value,
    ) -> Result<Option<Value>, Error> {
        let action = format!("read {} {}", collection.noun(), collection.name(listed));
        match self.send(Request::get(action, collection.path_of(collection.id(listed)))) {
            Err(error) if is_gone(&error) => Ok(None),
            reply => reply?.json().map(Some),
        }
    }

    pub(super) fn send(&self, mut request: Request) -> Result<Reply, Error> {
        if let Some(path) = request.url.strip_prefix('~') {
            request.url = format!("pcloud/v1/cloud-instances/{}{path}", self.workspace);
        }
        self.service.call(&request)
    }
}

pub(super) fn is_gone(error: &Error) -> bool {
    error.is(StatusCode::NOT_FOUND) || error.is(StatusCode::GONE)
}

fn is_withheld(error: &Error) -> bool {
    is_gone(error) || error.is(StatusCode::BAD_REQUEST) || error.is(StatusCode::FORBIDDEN)
}

/// The API's errors, and IAM's.
fn explain(body: &Value) -> Option<String> {
    ["description", "message", "errorMessage", "error"].into_iter().find_map(|it| body[it].if_set())
}
