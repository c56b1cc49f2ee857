//! `replay --url`, against a real server on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, assert_has, files_in, sample};

const STREAM: &str = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n";
const SESSION: &str = "event: session\ndata: {\"sessionId\":\"s1\",\"threadId\":\"t1\"}\n\n";
pub const DONE: &str = "event: done\ndata: {\"stopReason\":\"end_turn\"}\n\n";
/// A response that ends in this is sent without it, and its connection is left open.
const STALL: &str = "<stall>";

struct Server {
    url: String,
    /// The head and the body of each request.
    requests: Receiver<(String, Value)>,
}

/// Gives each response to one request, a byte at a time.
fn serve(responses: &[&str]) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let responses: Vec<_> = responses.iter().map(ToString::to_string).collect();
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        for response in responses {
            let (mut socket, _) = listener.accept().unwrap();
            sender.send(request(&socket)).unwrap();
            socket.set_nodelay(true).unwrap();
            let _ =
                response.trim_end_matches(STALL).bytes().try_for_each(|it| socket.write_all(&[it]));
            if response.ends_with(STALL) {
                let _ = io::copy(&mut socket, &mut io::sink());
            }
        }
    });
    Server { url, requests }
}

pub fn request(socket: impl Read) -> (String, Value) {
    let (mut reader, mut head) = (BufReader::new(socket), String::new());
    while reader.read_line(&mut head).unwrap() > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let body = serde_json::from_reader(reader.take(length.parse().unwrap())).unwrap();
    (head, body)
}

pub fn says(pieces: &[&str]) -> String {
    let deltas = pieces.iter().map(|it| json!({"type": "text.delta", "id": "x", "delta": it}));
    let frames: String = deltas.map(|data| format!("event: message\ndata: {data}\n\n")).collect();
    format!("{STREAM}{SESSION}{frames}")
}

pub fn refusal(status: u16, body: &str) -> String {
    format!(
        "HTTP/1.1 {status} No\r\nRetry-After: 0\r\nLocation: /elsewhere\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

fn replay(scratch: &Scratch, url: &str, more: &[&str]) -> Run {
    let input = sample("agentfootprint/rate-limited.zip");
    let mut command =
        scratch.command(&[&["replay", &input, "-o", "out", "--url", url], more].concat());
    // Nothing listens there, so a request that went by the proxy would fail.
    command.env("ALL_PROXY", format!("http://{}", unused_address()));
    scratch.finish(command.env("TOKEN", ["plum", "tree", "gate"].join("-")))
}

/// An address that refuses connections. It is one end of a connection, so nobody else can take it.
pub fn unused_address() -> String {
    static HELD: LazyLock<(TcpStream, TcpListener)> = LazyLock::new(|| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        (TcpStream::connect(listener.local_addr().unwrap()).unwrap(), listener)
    });
    HELD.0.local_addr().unwrap().to_string()
}

#[test]
fn turns_split_at_every_byte_carry_the_thread_under_one_identity() {
    let server = serve(&[&(says(&["Grü", "ße 🌱"]) + DONE + STALL), &(says(&["Done"]) + DONE)]);
    let run = replay(&Scratch::new(), &format!("{}/bot/", server.url), &[]);
    assert_eq!((run.code, run.statuses()), (0, vec!["completed"; 2]), "{run:?}");
    assert_eq!(run.turn(0)["final"], "Grüße 🌱");
    assert_eq!(run.turn(1)["user"], "Yes, please refund the shipping.");

    let [(head, first), (later_head, second)] = [(); 2].map(|()| server.requests.recv().unwrap());
    assert_has(&head, "POST /bot/agent/invoke HTTP/1.1");
    assert_eq!((&first["threadId"], &second["threadId"]), (&Value::Null, &json!("t1")));
    assert_ne!(first["clientMessageId"], second["clientMessageId"]);
    let guest = head.lines().find(|line| line.starts_with("x-guuey-guest: ")).unwrap();
    assert_has(&later_head, guest);
}

#[test]
fn a_saturated_server_is_asked_again_under_the_same_id() {
    let busy = refusal(503, r#"{"code":"POD_SATURATED","message":"full"}"#);
    let server = serve(&[&busy, &(says(&["Hi"]) + DONE)]);
    let run = replay(&Scratch::new(), &server.url, &["--prompt", "a"]);
    assert_eq!((run.code, run.statuses()), (0, vec!["completed"]));
    assert_eq!(server.requests.recv().unwrap().1, server.requests.recv().unwrap().1);
}

#[test]
fn each_bad_response_ends_the_run_in_its_own_way() {
    let error = "event: error\ndata: {\"code\":\"INTERNAL\",\"message\":\"it broke\"}\n\n";
    let cut = says(&["So"]) + "event: message\ndata: {\"ty";
    let broken = cut.replacen("OK\r\n", "OK\r\nContent-Length: 9999\r\n", 1);
    for (response, status, phase, said) in [
        (
            refusal(429, r#"{"code":"QUOTA_EXCEEDED","message":"spent"}"#),
            "failed",
            "prepare_turn",
            "spent",
        ),
        (refusal(307, ""), "failed", "prepare_turn", "agent responded 307"),
        (String::new(), "failed", "prepare_turn", "no response from"),
        (refusal(200, "<html>Sign in</html>"), "failed", "turn", "no event stream"),
        (says(&["So"]) + error + DONE, "failed", "turn", "it broke"),
        (cut, "incomplete", "", "stops before"),
        (broken, "incomplete", "", "the connection broke"),
    ] {
        let server = serve(&[&response]);
        let run = replay(&Scratch::new(), &server.url, &[]);
        assert_eq!((run.code, run.statuses()), (1, vec![status]), "{run:?}");
        assert_eq!(run.ending(0)["phase"].as_str().unwrap_or_default(), phase, "{said}");
        assert_has(&run.stdout, said);
    }
}

#[test]
fn a_stalled_stream_times_out_and_what_had_arrived_is_kept() {
    let (scratch, server) = (Scratch::new(), serve(&[&(says(&["So far"]) + STALL)]));
    let run = replay(&scratch, &server.url, &["--timeout", "3"]);
    assert_eq!((run.code, run.statuses()), (1, vec!["timed-out"]));
    assert_has(&scratch.text("out/captures/turn-1.sse"), "So far");
}

#[test]
fn an_absent_server_is_125_and_a_second_turn_that_finds_none_is_1() {
    let run =
        replay(&Scratch::new(), &format!("https://me:opensesame@{}/?k=v", unused_address()), &[]);
    assert_eq!(run.code, 125);
    assert_has(&run.stderr, "cannot reach https://127.0.0.");
    assert!(!format!("{run:?}").contains("opensesame") && !format!("{run:?}").contains("k=v"));

    let server = serve(&[&(says(&["Hi"]) + DONE), ""]);
    let run = replay(&Scratch::new(), &server.url, &[]);
    assert_eq!((run.code, run.statuses()), (1, vec!["completed", "failed"]));
}

#[test]
fn credentials_are_sent_and_reach_no_output_even_when_echoed_in_pieces() {
    let echo = says(&["plum-t", "ree-gate, blue\"fern, ", "opensesame, moss/rock"]) + DONE;
    let server = serve(&[&echo, &refusal(401, r#"{"message":"bad plum-tree-gate"}"#)]);
    let url = server.url.replace("//", "//me:opensesame@") + "/?key=moss%2Frock";
    let (scratch, views) = (Scratch::new(), "html,md,junit,atif");
    let flags =
        ["--bearer-env", "TOKEN", "--header", "X-Team: blue\"fern", "--no-mask", "--report", views];
    let run = replay(&scratch, &url, &flags);
    assert_eq!(run.turn(0)["final"], ["[REDACTED]"; 4].join(", "));

    let head = server.requests.recv().unwrap().0;
    for sent in ["/agent/invoke?key=moss%2Frock ", "Bearer plum-tree-gate", "x-team: blue\"fern"] {
        assert_has(&head, sent);
    }
    let files = files_in(&scratch.path("out"))
        .into_iter()
        .map(|(name, it)| (name, String::from_utf8(it).unwrap()));
    for (name, text) in files.chain([("console".into(), run.stdout + &run.stderr)]) {
        for secret in ["plum-t", "ree-gate", "fern", "opensesame", "moss"] {
            assert!(!text.contains(secret), "{secret} in {name}");
        }
    }
}

#[test]
fn a_credential_that_is_echoed_percent_encoded_reaches_no_output() {
    let echoed = r#"{"message":"see /login?a=plum%2Dtree%2dgate&b=fig%252Bjam%252F"}"#;
    let (scratch, server) = (Scratch::new(), serve(&[&refusal(401, echoed)]));
    let flags = ["--bearer-env", "TOKEN", "--header", "X-Team: fig+jam/", "--no-mask"];
    let run = replay(&scratch, &server.url, &flags);
    assert_has(&run.stdout, "/login?a=[REDACTED]&b=[REDACTED]");
    for (name, bytes) in files_in(&scratch.path("out")) {
        let text = String::from_utf8(bytes).unwrap();
        assert!(!text.contains("plum") && !text.contains("jam"), "{name}");
    }
}
