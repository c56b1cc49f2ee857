//! Tells guuey's traffic from any other that curl has saved.

use memchr::memmem::find;

use super::bypass;
use super::invoke::INVOKE_PATH;
use crate::dialect::agjson::{is_event, is_event_list};
use crate::frame::sse::{Frame, Part, Parts, status_of};
use crate::json::Peek;

/// guuey's codes for a refusal, without `NOT_FOUND`, which any API may give for a wrong path.
#[rustfmt::skip]
const CODES: [&str; 13] = [
    "AUTH_REQUIRED", "DRAINING", "FORBIDDEN", "GUEST_ACCESS_DISABLED", "INTERNAL",
    "INVALID_REQUEST", "MANAGED_SPEND_CAP", "PLATFORM_ERROR", "POD_SATURATED", "QUOTA_EXCEEDED",
    "TIMEOUT", "UNAUTHORIZED", "WORKER_ERROR",
];

/// The route, and the header and the cookie of a guest.
const NAMES: [&str; 3] = [INVOKE_PATH, "x-guuey-guest", "guuey_guest"];

pub(super) fn is_frame(name: &[u8], data: Peek) -> bool {
    match name {
        _ if is_event(data) || is_event_list(data) => true,
        b"session" => data.has("sessionId") || data.has("threadId"),
        b"message" => data.get("type").str().is_some_and(bypass::is_type),
        b"error" => data.get("code").is_string() && data.has("message") && !data.has("type"),
        b"done" => data.has("stopReason"),
        _ => false,
    }
}

/// For text in which no record was recognised, such as a refusal or a stream that stops before its
/// first whole frame. A status alone is no sign, since every server gives one.
pub(super) fn is_capture(head: &[u8]) -> bool {
    let head = head.trim_ascii_start();
    let mut lines = head.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    let first = lines.next().unwrap_or_default();
    let is_verbose = |line: &[u8]| line.starts_with(b"< ") && status_of(line).is_some();
    if status_of(first).is_none() && !lines.take(400).any(is_verbose) {
        return first == b"event: session";
    }
    let lower_case = head.to_ascii_lowercase();
    let mentions = |word: &str| find(&lower_case, word.as_bytes()).is_some();
    if is_replayed(head) || NAMES.into_iter().any(mentions) {
        return true;
    }

    let (mut is_accepted, mut has_frames, mut bodies) = (false, false, Vec::new());
    for (_, part) in Parts::mending(head).flatten() {
        match part {
            Part::Status(status) => {
                is_accepted = status == 200;
                bodies.push(Vec::new());
            }
            Part::Frame(Frame { name, data, is_finished }) => {
                if name == "session" || is_frame(name.as_bytes(), Peek::new(&data)) {
                    return true;
                }
                has_frames |= is_finished;
            }
            Part::Text(line) => bodies.last_mut().into_iter().for_each(|body| body.extend(&line)),
            Part::TooLarge => {}
        }
    }
    let is_stalled = is_accepted && !has_frames && mentions("content-type: text/event-stream");
    is_stalled || bodies.iter().any(|body| is_refusal_body(Peek::new(body)))
}

/// `replay` saves a bare status, with no reason and no header.
fn is_replayed(head: &[u8]) -> bool {
    matches!(head.strip_prefix(b"HTTP/1.1 "), Some([_, _, _, b'\n', b'\n', ..]))
}

fn is_refusal_body(body: Peek) -> bool {
    let is_known = |code: &str| CODES.contains(&code) || code.starts_with("app:");
    body.get("code").str().is_some_and(is_known) && body.get("message").is_string()
}
