//! Opens a path that leads into an archive, such as `runs.zip/a.json`, which is how places are shown.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::{Opened, Outcome, Visit, open, shown};
use crate::error::Refusal;

/// The entry at `path`, or the entries below it. `None` if the path leads through no file.
pub(crate) fn open_inside<T: Send>(
    path: &Path,
    max_bytes: u64,
    visit: Visit<T>,
) -> Option<Outcome<T>> {
    let archive = path.ancestors().skip(1).find(|above| above.is_file())?;
    let wanted = |entry: &Arc<str>, text: &mut dyn Read| {
        Path::new(&**entry).starts_with(path).then(|| visit(entry, text))
    };
    let (bytes, opened) = open(archive, &shown(archive), max_bytes, &wanted);
    let opened = opened.and_then(|Opened { containers, streams, log }| {
        let streams: Vec<_> =
            streams.into_iter().filter_map(|(entry, read)| Some((entry, read?))).collect();
        if streams.is_empty() {
            let problem = format!("{} has no such entry that can be read", shown(archive));
            return Err(Refusal::new(problem, "check the path, or pass the whole file"));
        }
        Ok(Opened { containers, streams, log })
    });
    Some((bytes, opened))
}
