//! ATIF, the Agent Trajectory Interchange Format, with the result of the Harbor trial around it.

mod assemble;
mod document;
mod step;
mod trial;
mod turns;

use self::document::{ANY_VERSION, Documents};
use super::format::{Assembly, Dialect, Files};
use super::ties::{Ties, values_of};
use crate::error::Refusal;
use crate::frame::{Probe, Source};
use crate::json::Peek;
use crate::place::split_path;

pub(super) struct Atif;

impl Dialect for Atif {
    const NAME: &'static str = "atif";
    type Layout = ();
    type File = Documents;

    fn recognise(probe: &Probe) -> Option<()> {
        let first = probe.value.first();
        (is_ours(|key| probe.get(key)) || is_ours(|key| first.get(key))).then_some(())
    }

    fn read((): (), source: &mut Source) -> Result<Documents, Refusal> {
        Documents::read(source)
    }

    fn ties(probe: &Probe, path: &str, ties: &mut Ties) {
        let (folder, name) = split_path(path);
        let named = ["\"continued_trajectory_ref", "\"trajectory_path"]
            .map(|key| values_of(probe.value.onwards(), key));
        ties.own(path, named.into_iter().flatten().map(|name| name.trim_start_matches("./")));
        if probe.has("trial_name") {
            ties.own(path, ["agent/", "config.json"]);
            ties.names_folder = true;
        } else if let Some((stem, rest)) = name.split_once('.')
            && (stem == "trajectory" || rest.starts_with("cont-"))
        {
            // A long file names its continuation too late for the probe to see, so go by the name.
            ties.join(&format!("{folder}{stem}.json"));
        }
    }

    fn assemble(files: Files<Documents>, assembly: &mut Assembly) {
        assemble::assemble(files, assembly);
    }
}

/// A trajectory, the first line of one in version 2, or a trial's result.
fn is_ours<'a>(get: impl Fn(&str) -> Peek<'a>) -> bool {
    let versions = [get("schema_version"), get("meta").get("schema_version")];
    versions.iter().filter_map(|version| version.str()).any(|it| it.starts_with(ANY_VERSION))
        || (get("agent").has("name") && get("steps").first().has("step_id"))
        || (get("task_name").is_string() && get("trial_name").is_string())
}
