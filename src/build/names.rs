//! Distinct names in order of first appearance.

use foldhash::HashSet;

#[derive(Default)]
pub(super) struct Names {
    list: Vec<String>,
    seen: HashSet<String>,
}

impl Names {
    pub(super) fn extend(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) {
        for name in names {
            if !self.seen.contains(name.as_ref()) {
                self.seen.insert(name.as_ref().to_owned());
                self.list.push(name.as_ref().to_owned());
            }
        }
    }

    pub(super) fn into_list(self) -> Vec<String> {
        self.list
    }
}
