//! OpenCode's own store, which is not read. Its sessions have to be exported.

use super::is_session_id;
use crate::error::Refusal;
use crate::json::Peek;

/// What to say of a file that starts with `head`, if it may be part of the store.
pub(in crate::dialect) fn describe_store(head: &[u8]) -> Option<Refusal> {
    let record = Peek::new(head);
    let ids = [record.get("id"), record.get("sessionID")];
    // A database's tables may still be in its write-ahead log, so they cannot tell whose it is.
    let (problem, advice) = if head.starts_with(b"SQLite format 3\0") {
        (
            "it is a SQLite database, which is not read",
            "if it is OpenCode's, pass what `opencode export <session id>` prints",
        )
    } else if ids[0].is_string() && ids.into_iter().any(is_session_id) {
        (
            "it is one record of OpenCode's storage folder, which is not read",
            "pass what `opencode export <session id>` prints",
        )
    } else {
        return None;
    };
    Some(Refusal::new(problem, advice))
}
