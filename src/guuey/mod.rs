//! What guuey's own client makes of an `/agent/invoke` stream, for a live body or a saved one.
//!
//! This is the view of a chat window. For steps, tool calls and how a turn ended, give the capture
//! to a [`Reader`](crate::Reader).
//!
//! ```
//! use turnscribe::guuey::{TurnEvent, TurnEvents};
//!
//! let body = "data: {\"type\":\"text.delta\",\"delta\":\"Hi\"}\n\nevent: done\ndata: {}\n\n";
//! let events = TurnEvents::new(body.as_bytes()).collect::<Result<Vec<_>, _>>()?;
//! let [TurnEvent::Message { assistant_text, .. }, TurnEvent::Done { .. }] = &events[..] else {
//!     panic!("two frames make two events");
//! };
//! assert_eq!(assistant_text.as_str(), "Hi");
//! # Ok::<(), std::io::Error>(())
//! ```

mod event;
mod fold;

pub use event::{Access, Activity, TurnEvent};
pub use fold::{Dropped, TurnEvents};

use crate::dialect::guuey::INVOKE_PATH;

/// The URL to post a turn to, from an agent's endpoint with or without `/agent/invoke`.
///
/// As in guuey's client this is string work alone, so an endpoint must not have a query.
///
/// ```
/// use turnscribe::guuey::to_invoke_url;
///
/// assert_eq!(to_invoke_url("http://localhost/a//"), "http://localhost/a/agent/invoke");
/// assert_eq!(to_invoke_url("http://localhost/agent/invoke/"), "http://localhost/agent/invoke");
/// assert_eq!(to_invoke_url("http://localhost/agent"), "http://localhost/agent/agent/invoke");
/// ```
pub fn to_invoke_url(endpoint: &str) -> String {
    let base = endpoint.trim_end_matches('/');
    format!("{}{INVOKE_PATH}", base.strip_suffix(INVOKE_PATH).unwrap_or(base))
}
