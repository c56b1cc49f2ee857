//! The certificate authorities that HTTPS trusts.

use std::io;
use std::path::PathBuf;

use rustls::CertificateError;
use rustls::Error::InvalidCertificate;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use ureq::tls::{Certificate, RootCerts};
use webpki_root_certs::TLS_SERVER_ROOT_CERTS;

use super::SetupError;

/// Those of the system, or of `SSL_CERT_FILE` and `SSL_CERT_DIR` in its place, and Mozilla's. A slim
/// container has no store at all, and Windows fetches most public roots only on first use.
pub(super) fn roots() -> Result<RootCerts, SetupError> {
    check_named_file()?;
    let own = load_native_certs().certs;
    let all = own.iter().chain(TLS_SERVER_ROOT_CERTS);
    Ok(all.map(|root| Certificate::from_der(root).to_owned()).into())
}

/// A mistake here would otherwise show only as a server that is not trusted.
fn check_named_file() -> Result<(), SetupError> {
    let named = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty());
    let Some(path) = named.map(PathBuf::from) else { return Ok(()) };
    let loaded = load_certs_from_paths(Some(&path), None);
    if !loaded.certs.is_empty() {
        return Ok(());
    }
    let cause = loaded.errors.first().map(ToString::to_string);
    let cause = cause.unwrap_or_else(|| format!("{} has none in PEM form", path.display()));
    let problem = format!("SSL_CERT_FILE gives no certificate: {cause}");
    Err(SetupError::new(
        problem,
        "set it to a PEM file with your certificate authority, or unset it",
    ))
}

/// An error as text, with advice for the two usual faults of a private certificate.
pub(super) fn explain(error: &io::Error) -> String {
    match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(InvalidCertificate(CertificateError::UnknownIssuer)) => {
            "its certificate is from an unknown authority; put that in SSL_CERT_FILE".to_owned()
        }
        // `openssl req -x509` makes such a certificate unless it is told otherwise.
        Some(InvalidCertificate(other)) if other.to_string().contains("CaUsedAsEndEntity") => {
            "its certificate is that of an authority; give it one with CA:FALSE".to_owned()
        }
        _ => error.to_string(),
    }
}
