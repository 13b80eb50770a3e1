//! Reading a kubelet's certificate request.

use std::net::IpAddr;

use base64::{Engine, prelude::BASE64_STANDARD};
use x509_parser::{
    certification_request::X509CertificationRequest,
    extensions::{GeneralName, ParsedExtension},
    pem::parse_x509_pem,
    prelude::FromDer,
};

pub(super) const NODES: &str = "system:nodes";

/// What a request would have its certificate say.
pub(super) struct Claims {
    pub(super) user: String,
    /// Its alternative names. One of a kind that no kubelet asks for is `None`.
    pub(super) names: Vec<Option<String>>,
}

/// `None` unless the subject is one name in the nodes' group, and no other group.
pub(super) fn claims(encoded: &str) -> Option<Claims> {
    let (_, pem) = parse_x509_pem(&BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    let (_, request) = X509CertificationRequest::from_der(&pem.contents).ok()?;
    let subject = &request.certification_request_info.subject;
    let groups: Vec<_> = subject.iter_organization().map(|it| it.as_str().ok()).collect();
    let users: Vec<_> = subject.iter_common_name().map(|it| it.as_str().ok()).collect();
    let ([Some(NODES)], [Some(user)]) = (&groups[..], &users[..]) else { return None };

    let mut names = Vec::new();
    for extension in request.requested_extensions().into_iter().flatten() {
        match extension {
            ParsedExtension::SubjectAlternativeName(all) => {
                names.extend(all.general_names.iter().map(alternative_name));
            }
            _ => return None,
        }
    }
    Some(Claims { user: (*user).to_owned(), names })
}

fn alternative_name(name: &GeneralName<'_>) -> Option<String> {
    match *name {
        GeneralName::DNSName(name) => Some(name.to_owned()),
        GeneralName::IPAddress(bytes) => {
            let short = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
            Some(short.or(<[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok()?.to_string())
        }
        _ => None,
    }
}
