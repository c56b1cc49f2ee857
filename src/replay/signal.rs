//! A request to stop, which any thread may make.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// How long a wait goes on before it looks at a [`Signal`] again.
pub(super) const POLL: Duration = Duration::from_millis(10);

/// A request to stop. Its clones are the same signal, and once raised it stays so.
#[derive(Clone, Debug, Default)]
pub struct Signal(Arc<OnceLock<String>>);

impl Signal {
    /// Asks for a stop. The first reason is the one that is kept.
    pub fn raise(&self, reason: &str) {
        self.0.get_or_init(|| reason.to_owned());
    }

    /// Why it was raised, if it was.
    pub fn reason(&self) -> Option<&str> {
        self.0.get().map(String::as_str)
    }
}
