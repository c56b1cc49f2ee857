//! `replay --url` on a company's network: a private authority and proxies, all on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::replay_http::{DONE, refusal, request, says, unused_address};
use crate::support::{Run, Scratch, assert_has, files_in, sample};

/// Only a proxy knows this name, so no test has it looked up.
const AGENT: &str = "agent.test";

/// The address of a server that handles one connection, and what its handler returns.
fn listen<T: Send + 'static>(
    handle: impl FnOnce(TcpStream) -> T + Send + 'static,
) -> (String, JoinHandle<T>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (address, thread::spawn(move || handle(listener.accept().unwrap().0)))
}

/// Returns the request's head.
fn respond(mut stream: impl Read + Write, response: &str) -> String {
    let (head, _) = request(&mut stream);
    stream.write_all(response.as_bytes()).and_then(|()| stream.flush()).unwrap();
    head
}

fn answer(stream: impl Read + Write) -> String {
    respond(stream, &(says(&["Hi"]) + DONE))
}

/// A certificate authority, and the settings of a server that it vouches for.
#[derive(Clone)]
struct Authority {
    pem: String,
    server: Arc<ServerConfig>,
}

impl Authority {
    fn for_host(host: &str) -> Self {
        Self::new(host, IsCa::NoCa)
    }

    fn new(host: &str, server_is_ca: IsCa) -> Self {
        let mut root = CertificateParams::default();
        root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        root.distinguished_name.push(DnType::CommonName, format!("Authority for {host}"));
        let root = CertifiedIssuer::self_signed(root, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let mut leaf = CertificateParams::new([host.into()]).unwrap();
        leaf.is_ca = server_is_ca;
        let leaf = leaf.signed_by(&key, &root).unwrap();
        #[allow(deprecated, reason = "it takes ring, the only provider that is built")]
        let server = ServerConfig::builder().with_no_client_auth();
        let server = server.with_single_cert(vec![leaf.into()], key.into()).unwrap();
        Self { pem: root.pem(), server: server.into() }
    }

    /// The request's head, or `None` if the client broke the handshake off.
    fn answer(self, mut socket: TcpStream) -> Option<String> {
        let mut connection = ServerConnection::new(self.server).unwrap();
        connection.complete_io(&mut socket).ok()?;
        Some(answer(StreamOwned::new(connection, socket)))
    }

    fn saved(&self) -> Scratch {
        Scratch::new().with("certs/ca.pem", &self.pem)
    }
}

fn replay(scratch: &Scratch, url: &str, variables: &[(&str, &str)]) -> Run {
    let input = sample("agentfootprint/rate-limited.zip");
    let arguments = ["replay", &input, "-o", "out", "--prompt", "Hello", "--url", url];
    scratch.finish(scratch.command(&arguments).envs(variables.iter().copied()))
}

/// A message on one line, however the terminal wrapped it.
fn complaint(run: &Run) -> String {
    Vec::from_iter(run.stderr.split_whitespace().filter(|word| *word != "│")).join(" ")
}

#[test]
fn a_private_authority_is_trusted_through_either_variable() {
    let authority = Authority::for_host("127.0.0.1");
    for variable in [("SSL_CERT_FILE", "certs/ca.pem"), ("SSL_CERT_DIR", "certs")] {
        let (scratch, authority) = (authority.saved(), authority.clone());
        let (address, _) = listen(|socket| authority.answer(socket));
        let run = replay(&scratch, &format!("https://{address}"), &[variable]);
        assert_eq!((run.code, run.turn(0)["final"].as_str()), (0, Some("Hi")), "{run:?}");
    }
}

#[test]
fn a_server_that_is_not_trusted_or_has_another_name_gets_no_request() {
    let (named, is_ca) =
        ([("SSL_CERT_FILE", "certs/ca.pem")], IsCa::Ca(BasicConstraints::Unconstrained));
    for (authority, variables, said) in [
        (Authority::for_host("127.0.0.1"), &[][..], "unknown authority; put that in SSL_CERT_FILE"),
        (Authority::for_host(AGENT), &named, "not valid for name"),
        (Authority::new("127.0.0.1", is_ca), &named, "give it one with CA:FALSE"),
    ] {
        let scratch = authority.saved();
        let (address, server) = listen(|socket| authority.answer(socket));
        let run = replay(&scratch, &format!("https://{address}"), variables);
        assert_eq!((run.code, server.join().unwrap()), (125, None));
        assert_has(&complaint(&run), said);
    }
}

#[test]
fn a_certificate_file_that_is_missing_or_not_pem_is_named() {
    let scratch = Scratch::new().with("ca.der", b"\x30\x82\x01\x0a");
    for name in ["absent.pem", "ca.der"] {
        let url = format!("https://{}", unused_address());
        let run = replay(&scratch, &url, &[("SSL_CERT_FILE", name)]);
        assert_eq!(run.code, 2);
        assert_has(&complaint(&run), "SSL_CERT_FILE gives no certificate");
        assert_has(&complaint(&run), name);
    }
}

#[test]
fn plain_http_is_forwarded_by_its_own_proxy_without_a_tunnel() {
    let (address, proxy) = listen(answer);
    let variables = [("http_proxy", &*address), ("HTTPS_PROXY", &unused_address())];
    let run = replay(&Scratch::new(), &format!("http://{AGENT}:8080"), &variables);
    assert_eq!(run.code, 0, "{run:?}");
    assert!(proxy.join().unwrap().starts_with("POST http://agent.test:8080/agent/invoke HTTP/1.1"));
}

#[test]
fn https_goes_through_a_tunnel_and_the_agent_never_sees_the_proxys_password() {
    let authority = Authority::for_host(AGENT);
    let scratch = authority.saved();
    let (address, proxy) = listen(|mut socket| {
        let (mut reader, mut connect) = (BufReader::new(&socket), String::new());
        while reader.read_line(&mut connect).unwrap() > 2 {}
        socket.write_all(b"HTTP/1.1 200 Connected\r\n\r\n").unwrap();
        (connect, authority.answer(socket).unwrap())
    });
    let address = format!("http://me:open%40sesame@{address}");
    let variables = [("HTTPS_PROXY", &*address), ("SSL_CERT_FILE", "certs/ca.pem")];
    let run = replay(&scratch, &format!("https://{AGENT}"), &variables);
    assert_eq!(run.code, 0, "{run:?}");
    let ((connect, head), pair) = (proxy.join().unwrap(), BASE64_STANDARD.encode("me:open@sesame"));
    assert!(connect.starts_with("CONNECT agent.test:443 ") && connect.contains(&pair), "{connect}");
    assert!(head.starts_with("POST /agent/invoke ") && !head.contains(&pair), "{head}");
}

#[test]
fn a_socks_proxy_carries_the_request() {
    let (address, proxy) = listen(|mut socket| {
        let counted = |socket: &mut TcpStream, before: usize, after: usize| {
            let mut start = vec![0; before + 1];
            socket.read_exact(&mut start).unwrap();
            let mut rest = vec![0; usize::from(start[before]) + after];
            socket.read_exact(&mut rest).map(|()| rest).unwrap()
        };
        let _methods = counted(&mut socket, 1, 0);
        socket.write_all(&[5, 0]).unwrap();
        let name_and_port = counted(&mut socket, 4, 2);
        socket.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
        answer(socket);
        name_and_port
    });
    let variables = [("all_proxy", &*format!("socks5h://{address}"))];
    let run = replay(&Scratch::new(), &format!("http://{AGENT}"), &variables);
    assert_eq!(run.code, 0, "{run:?}");
    assert_eq!(proxy.join().unwrap(), b"agent.test\0\x50");
}

#[test]
fn a_proxy_that_is_absent_or_wants_a_password_is_125_and_named() {
    let (strict, _) = listen(|socket| respond(socket, &refusal(407, "")));
    let absent = unused_address();
    for proxy in [strict, format!("socks5h://{absent}"), absent] {
        let run = replay(&Scratch::new(), &format!("http://{AGENT}"), &[("all_proxy", &proxy)]);
        assert_eq!(run.code, 125, "{run:?}");
        assert_has(&complaint(&run), "through the proxy in all_proxy");
    }
}

#[test]
fn a_proxys_password_or_token_reaches_no_output_when_its_error_page_quotes_it() {
    for (user, sent) in [("me:opensesame", "me:opensesame"), ("opensesame", "opensesame:")] {
        let pair = BASE64_STANDARD.encode(sent);
        let page = refusal(403, &format!("You sent {pair}, which is opensesame"));
        let (address, _) = listen(move |socket| respond(socket, &page));
        let (scratch, proxy) = (Scratch::new(), format!("http://{user}@{address}"));
        let run = replay(&scratch, &format!("http://{AGENT}"), &[("http_proxy", &proxy)]);
        let capture = scratch.text("out/captures/turn-1.sse");
        assert_has(&capture, "You sent [REDACTED], which is [REDACTED]");
        let files = files_in(&scratch.path("out")).into_iter().map(|it| String::from_utf8(it.1));
        for text in files.map(Result::unwrap).chain([run.stdout, run.stderr]) {
            assert!(!text.contains("opensesame") && !text.contains(&pair), "{text}");
        }
    }
}
