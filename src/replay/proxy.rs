//! Chooses the proxy for a URL from the environment, as curl does.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::http::Uri;

use super::SetupError;

#[derive(Clone)]
pub(super) struct Proxy {
    /// Messages name this and not its value, which may hold a password.
    pub variable: &'static str,
    pub server: ureq::Proxy,
}

impl Proxy {
    /// `None` for a direct connection. A proxy that cannot be used is an error, and never bypassed.
    pub(super) fn for_url(
        url: &Uri,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, SetupError> {
        let first_of = |names: &[&'static str]| {
            let set = |name| environment(name).filter(|value| !value.trim().is_empty());
            names.iter().find_map(|&name| Some((name, set(name)?)))
        };
        // A CGI program gets a request's `Proxy` header as `HTTP_PROXY`, so that one is not read.
        let (variables, default_port): (&[_], _) = match url.scheme_str() {
            Some("https") => (&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"], 443),
            _ => (&["http_proxy", "all_proxy", "ALL_PROXY"], 80),
        };
        let host = Host::new(url.host().unwrap_or_default());
        let port = url.port_u16().unwrap_or(default_port);
        let is_exempt = first_of(&["no_proxy", "NO_PROXY"]).is_some_and(|(_, list)| {
            list.split([',', ' ', '\t']).any(|entry| exempts(entry, &host, port))
        });
        if is_exempt || host.is_loopback() {
            return Ok(None);
        }
        first_of(variables).map(|(variable, value)| Self::new(variable, value.trim())).transpose()
    }

    fn new(variable: &'static str, address: &str) -> Result<Self, SetupError> {
        // ureq would take the scheme's own port in place of one that is no number.
        let server = ureq::Proxy::new(address).ok().filter(|it| super::http::has_address(it.uri()));
        server.map(|server| Self { variable, server }).ok_or_else(|| {
            let advice = "set it to a URL such as http://proxy:3128 or socks5h://proxy:1080";
            SetupError::new(format!("{variable} is not the address of a proxy"), advice)
        })
    }
}

enum Host {
    Address(IpAddr),
    Name(String),
}

impl Host {
    fn new(host: &str) -> Self {
        let host = host.trim_matches(['[', ']', '.']).to_ascii_lowercase();
        host.parse().map_or(Self::Name(host), |it: IpAddr| Self::Address(it.to_canonical()))
    }

    fn is_loopback(&self) -> bool {
        match self {
            Self::Address(address) => address.is_loopback() || address.is_unspecified(),
            Self::Name(name) => is_in_domain(name, "localhost"),
        }
    }
}

/// Whether an entry of `no_proxy` covers this host and port.
fn exempts(entry: &str, host: &Host, port: u16) -> bool {
    // The end of a bare IPv6 address looks like a port.
    let with_port = entry.rsplit_once(':').filter(|(it, _)| it.ends_with(']') || !it.contains(':'));
    let pattern = match with_port {
        Some((_, only)) if only.parse() != Ok(port) => return false,
        Some((pattern, _)) => pattern,
        None => entry,
    };
    match (host, Host::new(pattern.trim_start_matches("*."))) {
        _ if pattern == "*" => true,
        (Host::Name(name), Host::Name(domain)) => is_in_domain(name, &domain),
        (Host::Address(address), Host::Address(listed)) => *address == listed,
        (Host::Address(address), _) => pattern.parse().is_ok_and(|it: IpNet| it.contains(address)),
        (Host::Name(_), Host::Address(_)) => false,
    }
}

fn is_in_domain(name: &str, domain: &str) -> bool {
    name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(url: &str, variables: &[(&str, &str)]) -> Result<Option<&'static str>, String> {
        let environment =
            |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
        let proxy = Proxy::for_url(&url.parse().unwrap(), environment).map_err(|it| it.problem)?;
        Ok(proxy.map(|it| it.variable))
    }

    #[test]
    fn each_scheme_has_its_own_variables_in_curls_order() {
        for (url, ignored, order) in [
            (
                "http://a.test",
                "https_proxy HTTPS_PROXY HTTP_PROXY",
                "http_proxy all_proxy ALL_PROXY",
            ),
            (
                "https://a.test",
                "http_proxy HTTP_PROXY",
                "https_proxy HTTPS_PROXY all_proxy ALL_PROXY",
            ),
        ] {
            let mut set = Vec::from_iter(ignored.split(' ').map(|name| (name, "proxy.test:3128")));
            assert_eq!(chosen(url, &set), Ok(None));
            for name in order.rsplit(' ') {
                set.push((name, "proxy.test:3128"));
                assert_eq!(chosen(url, &set), Ok(Some(name)));
            }
        }
        let one_empty = [("http_proxy", ""), ("all_proxy", "socks5://proxy.test")];
        assert_eq!(chosen("http://a.test", &one_empty), Ok(Some("all_proxy")));
    }

    #[test]
    fn no_proxy_takes_domains_addresses_ranges_and_ports() {
        for (list, direct, proxied) in [
            ("x.test, a.test", "a.test A.Test. b.a.test:8080", "ba.test a.test.x"),
            ("x.test a.test,", "a.test x.test", "b.test"),
            (".a.test,*.b.test", "a.test c.a.test c.b.test", "test"),
            ("a.test:8080,b.test:80", "a.test:8080 b.test", "a.test b.test:8080"),
            ("192.0.2.0/25,198.51.100.7", "192.0.2.9 198.51.100.7", "192.0.2.200 198.51.100.70"),
            ("2.9", "a.2.9", "192.0.2.9"),
            ("2001:db8::80,[2001:db8::2]:81", "[2001:db8::80]:1 [2001:db8::2]:81", "[2001:db8::2]"),
            ("2001:db8::/64", "[2001:db8::5]", "[2001:db8:1::5]"),
            ("*", "a.test 192.0.2.9", ""),
            (",", "localhost a.localhost 127.0.0.2 [::1] 0.0.0.0", "a.test notlocalhost"),
        ] {
            for name in ["no_proxy", "NO_PROXY"] {
                let variables = [("http_proxy", "proxy.test"), (name, list)];
                for (hosts, expected) in [(direct, None), (proxied, Some("http_proxy"))] {
                    for url in hosts.split_whitespace().map(|host| format!("http://{host}")) {
                        assert_eq!(chosen(&url, &variables), Ok(expected), "{url} with {list}");
                    }
                }
            }
        }
    }

    #[test]
    fn a_proxy_that_cannot_be_used_is_named_and_not_quoted() {
        for value in
            ["ftp://proxy.test", "http://me:a/b@proxy.test", "proxy.test:x", "a b", "http://"]
        {
            let problem = "all_proxy is not the address of a proxy".to_owned();
            assert_eq!(chosen("http://a.test", &[("all_proxy", value)]), Err(problem), "{value}");
        }
    }
}
