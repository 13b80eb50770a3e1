//! Parses a kubelet's certificate signing request (CSR).

use std::net::IpAddr;

use base64::{Engine, prelude::BASE64_STANDARD};
use x509_parser::{
    certification_request::X509CertificationRequest,
    extensions::{GeneralName, ParsedExtension},
    pem::parse_x509_pem,
    prelude::FromDer,
};

pub(super) const NODES: &str = "system:nodes";

/// The identity that a request asks to have in its certificate.
pub(super) struct Identity {
    pub(super) user: String,
    /// The subject alternative names. An entry is `None` if it is neither a DNS name nor an IP
    /// address.
    pub(super) names: Vec<Option<String>>,
}

/// Returns `None` unless the subject has exactly one common name, its only group is `system:nodes`,
/// and the request has no extension other than subject alternative names.
pub(super) fn requested_identity(encoded: &str) -> Option<Identity> {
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
    Some(Identity { user: (*user).to_owned(), names })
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
