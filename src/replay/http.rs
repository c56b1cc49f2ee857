//! The HTTP client, and the credentials that it holds.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use ureq::http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, COOKIE, RETRY_AFTER};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{BodyReader, Timeout};

use super::proxy::Proxy;
use super::{Response, Session, SetupError, Transport, trust};

const GUEST: HeaderName = HeaderName::from_static("x-guuey-guest");
const CONNECT: Duration = Duration::from_secs(10);
/// A shorter value, such as `1` or `en`, stands in any text by chance.
const SHORTEST_CREDENTIAL: usize = 4;

/// A [`Transport`] over HTTP or HTTPS for one endpoint, under one identity.
///
/// It follows curl's proxy variables, and trusts the system's certificates or `SSL_CERT_FILE` besides
/// Mozilla's. An agent that cannot be reached gives [`ErrorKind::NotConnected`].
#[derive(Clone)]
pub struct Http {
    agent: ureq::Agent,
    /// Without user, password and query, so it may be shown.
    endpoint: String,
    query: Option<String>,
    proxy: Option<Proxy>,
    headers: HeaderMap,
    /// As a guest, unless a header says who is calling.
    guest: String,
    credentials: Vec<String>,
    pub(super) timeout: Option<Duration>,
}

impl Http {
    /// A client for `url`. A password in it is sent as Basic authentication, and a query is kept.
    pub fn new(url: &str) -> Result<Self, SetupError> {
        let invalid =
            || SetupError::new("the URL is not valid", "give one such as http://localhost:8080");
        let uri: Uri = url.parse().ok().filter(has_address).ok_or_else(invalid)?;
        let scheme = uri.scheme_str().filter(|it| matches!(*it, "http" | "https"));
        let (scheme, authority) = scheme.zip(uri.authority()).ok_or_else(invalid)?;
        let (user, address) =
            authority.as_str().rsplit_once('@').unwrap_or(("", authority.as_str()));
        let proxy = Proxy::for_url(&uri, |name| std::env::var(name).ok())?;
        let is_tls = |uri: &Uri| uri.scheme_str() == Some("https");
        let roots = match is_tls(&uri) || proxy.as_ref().is_some_and(|it| is_tls(it.server.uri())) {
            true => trust::roots()?,
            false => RootCerts::new_with_certs(&[]),
        };

        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds in seconds"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut guest = [0; 32];
        provider.secure_random.fill(&mut guest).map_err(|_| {
            SetupError::new("the system gave no random bytes for a guest id", "try again")
        })?;
        let guest: String = guest.iter().map(|byte| format!("{byte:02x}")).collect();
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        let config = ureq::Agent::config_builder()
            .tls_config(tls.root_certs(roots).build())
            .proxy(proxy.as_ref().map(|it| it.server.clone()))
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(0)
            .user_agent(concat!("turnscribe/", env!("CARGO_PKG_VERSION")));
        let mut http = Self {
            agent: config.build().new_agent(),
            endpoint: format!("{scheme}://{address}{}", uri.path()),
            query: uri.query().map(str::to_owned),
            proxy: proxy.clone(),
            headers: HeaderMap::new(),
            credentials: vec![guest.clone()],
            guest,
            timeout: None,
        };
        uri.query().into_iter().for_each(|query| http.keep_secret(query));
        // A proxy's error page may quote the request that it got.
        if let Some(Proxy { server, .. }) = proxy
            && let Some(name) = server.username()
        {
            let password = server.password().unwrap_or_default();
            http.keep_secret(if password.is_empty() { name } else { password });
            http.keep_secret(&BASE64_STANDARD.encode(format!("{name}:{password}")));
        }
        if !user.is_empty() {
            let (name, password) = user.split_once(':').unwrap_or((user, ""));
            http.keep_secret(if password.is_empty() { name } else { password });
            let pair: Vec<_> = percent_decode_str(&format!("{name}:{password}")).collect();
            http =
                http.header("authorization", &format!("Basic {}", BASE64_STANDARD.encode(pair)))?;
        }
        Ok(http)
    }

    /// Sends this header with each request, in place of an earlier one of its name.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self, SetupError> {
        let value = value.trim();
        let (Ok(name), Ok(mut sent)) =
            (HeaderName::try_from(name.trim()), HeaderValue::try_from(value))
        else {
            let advice = "give a plain name, and a value on one line";
            return Err(SetupError::new("a header has a character that HTTP forbids", advice));
        };
        sent.set_sensitive(true);
        if name.as_str().ends_with("authorization") {
            value.split_once(' ').into_iter().for_each(|(_, token)| self.keep_secret(token.trim()));
        }
        self.keep_secret(value);
        self.headers.insert(name, sent);
        Ok(self)
    }

    /// A new thread at this client's endpoint.
    pub fn session(&self) -> Session {
        Session::new(&self.endpoint)
    }

    /// The credentials, which must not appear in any output.
    pub(super) fn credentials(&self) -> &[String] {
        &self.credentials
    }

    fn unreached(&self, url: &str, cause: &str) -> io::Error {
        let proxy = self.proxy.as_ref().map(|it| format!(" through the proxy in {}", it.variable));
        let message = format!("cannot reach {url}{}: {cause}", proxy.unwrap_or_default());
        io::Error::new(ErrorKind::NotConnected, message)
    }

    /// An agent may echo the whole, or one value of a query or cookie, decoded or not.
    fn keep_secret(&mut self, whole: &str) {
        let values = whole.split(['&', ';']).map(|it| it.split_once('=').map_or(it, |pair| pair.1));
        for spelled in values.chain([whole]).map(str::trim) {
            let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
            let forms = [
                spelled.to_owned(),
                decode(spelled),
                decode(&spelled.replace('+', " ")),
                spelled.replace(' ', "+"),
            ];
            self.credentials.extend(forms.into_iter().filter(|it| it.len() >= SHORTEST_CREDENTIAL));
        }
    }
}

impl Transport for Http {
    type Body = BodyReader<'static>;

    fn post(&mut self, url: &str, body: &str) -> io::Result<Response<Self::Body>> {
        let mut request = self.agent.post(match &self.query {
            Some(query) => format!("{url}?{query}"),
            None => url.to_owned(),
        });
        request =
            request.header(CONTENT_TYPE, "application/json").header(ACCEPT, "text/event-stream");
        if ![AUTHORIZATION, COOKIE, GUEST].iter().any(|name| self.headers.contains_key(name)) {
            request = request.header(GUEST, &self.guest);
        }
        request.headers_mut().into_iter().for_each(|headers| headers.extend(self.headers.clone()));
        // The first of these time-outs must fire before the turn's own timer, and the second after
        // it. The second only frees the thread of a turn that was given up.
        let connect = self.timeout.map_or(CONNECT, |turn| CONNECT.min(turn / 10 * 9));
        let whole = self.timeout.map(|turn| turn.saturating_add(CONNECT));
        let request = request.config().timeout_connect(Some(connect)).timeout_global(whole).build();

        let response = request.send(body).map_err(|error| match was_reached(&error) {
            true => io::Error::other(format!("no response from {url}: {}", error.into_io())),
            false => self.unreached(url, &trust::explain(&error.into_io())),
        })?;
        if self.proxy.is_some() && response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED {
            return Err(self.unreached(url, "it wants a valid user and password (407)"));
        }
        let retry_after = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok());
        Ok(Response {
            status: response.status().as_u16(),
            retry_after: retry_after.map(str::to_owned),
            body: response.into_body().into_reader(),
        })
    }
}

/// An agent that takes the request and then dies has failed, which is not the same as being absent.
fn was_reached(error: &ureq::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    match error {
        ureq::Error::Io(error) => {
            matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
        }
        ureq::Error::Timeout(step) => !matches!(step, Timeout::Resolve | Timeout::Connect),
        ureq::Error::Protocol(_) | ureq::Error::LargeResponseHeader(..) => true,
        _ => false,
    }
}

/// Whether the URL has a host, and a number for any port. A password with a bare slash in it would
/// otherwise pass for a port and a path, and be shown.
pub(super) fn has_address(url: &Uri) -> bool {
    url.authority().is_some_and(|authority| {
        let address = authority.as_str().rsplit('@').next().unwrap_or_default();
        let port = address.strip_prefix(authority.host()).and_then(|it| it.strip_prefix(':'));
        !authority.host().is_empty() && port.is_none_or(|port| port.parse::<u16>().is_ok())
    })
}
