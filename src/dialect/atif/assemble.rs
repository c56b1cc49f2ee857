//! Joins trajectories with their continuations, sub-agents and trial results.
//!
//! A name in a file is only ever looked up among the inputs, never opened.

use std::collections::{BTreeMap, HashMap};

use super::document::{Documents, Trajectory};
use super::trial::Trial;
use super::turns;
use crate::build::{ConversationBuilder, Endings, link};
use crate::dialect::format::{Assembly, Files};
use crate::dialect::provider::ToolDefinition;
use crate::json::Text;
use crate::log::Log;
use crate::place::split_path;
use crate::words::{excerpt, listed};

/// How much of a recorded name a warning shows.
const NAME_CHARS: usize = 100;

/// The trajectory that started a sub-agent, and its call.
type Caller = (usize, Option<Text>);

pub(super) fn assemble(files: Files<Documents>, assembly: &mut Assembly) {
    let (mut all, mut trials) = (Vec::new(), Vec::new());
    for (_, documents) in files {
        let offset = all.len();
        all.extend(documents.trajectories.into_iter().map(|trajectory| Trajectory {
            embedded_in: trajectory.embedded_in.map(|at| at + offset),
            ..trajectory
        }));
        trials.extend(documents.trials);
    }

    let mut index = Index::new(&all);
    let (chains, mut callers) = (index.chains(), index.callers());
    index.warn_of_missing(&mut assembly.log);
    let chain_of: HashMap<_, _> = (chains.iter().enumerate())
        .flat_map(|(position, chain)| chain.iter().map(move |&at| (at, position)))
        .collect();
    let roots = chains.iter().map(|chain| chain[0]).filter(|head| !callers.contains_key(head));
    let (mut trials, lone_trials) = match_trials(trials, roots.map(|head| (head, &all[head])));

    let mut all: Vec<_> = all.into_iter().map(Some).collect();
    let conversations = chains.iter().map(|chain| {
        let parts = chain.iter().filter_map(|&at| all[at].take()).collect();
        let mut builder = conversation(parts, trials.remove(&chain[0]));
        if let Some((parent, call)) = callers.remove(&chain[0]) {
            (builder.meta.parent, builder.meta.parent_call) = (Some(chain_of[&parent]), call);
        }
        builder
    });
    assembly.families = link(conversations);

    // A trial can fail before its agent has written anything.
    for trial in lone_trials {
        assembly.log.note(trial.place.path(), "no trajectory was found for this trial's result");
        let mut builder = ConversationBuilder::new(trial.place.clone(), Endings::Inferred);
        turns::add_steps(Vec::new(), Some(trial), &mut builder);
        assembly.add([builder]);
    }
    assembly.families.retain(|family| !family.is_empty());
}

/// A trajectory and its continuations as one conversation.
fn conversation(parts: Vec<Trajectory>, trial: Option<Trial>) -> ConversationBuilder {
    let mut builder = ConversationBuilder::new(parts[0].place.clone(), Endings::Inferred);
    let mut steps = Vec::new();
    for (position, mut part) in parts.into_iter().enumerate() {
        if let Some(tools) = part.agent.tool_definitions {
            builder.offer(ToolDefinition::names(tools));
        }
        builder.meta.fill(part.session_id, part.agent.name, part.agent.version);
        builder.meta.records += part.steps.len() as u64;
        part.steps.retain(|(_, step)| position == 0 || !step.is_copied_context);
        for (_, step) in &mut part.steps {
            step.model_name = step.model_name.take().or_else(|| part.agent.model_name.clone());
        }
        steps.append(&mut part.steps);
    }
    turns::add_steps(steps, trial, &mut builder);
    builder
}

/// Gives each result to the trajectory in its `agent` folder, or else to the one beside it.
/// Returns those by the trajectory's position, and the results that are left.
fn match_trials<'a>(
    trials: Vec<Trial>,
    roots: impl Iterator<Item = (usize, &'a Trajectory)>,
) -> (HashMap<usize, Trial>, Vec<Trial>) {
    let mut by_folder: HashMap<_, Vec<_>> = HashMap::new();
    for (at, root) in roots {
        let path = root.place.path();
        by_folder.entry(resolve(path, ".")).or_default().push((at, split_path(path).1));
    }
    let (mut matched, mut lone) = (HashMap::new(), Vec::new());
    for trial in trials {
        let roots = |folder| by_folder.get(&resolve(trial.place.path(), folder));
        let root = match roots("agent").or(roots(".")).map(Vec::as_slice) {
            Some([only]) => Some(only),
            Some(several) => several.iter().find(|(_, name)| *name == "trajectory.json"),
            None => None,
        };
        match root.filter(|(at, _)| !matched.contains_key(at)) {
            Some(&(at, _)) => drop(matched.insert(at, trial)),
            None => lone.push(trial),
        }
    }
    (matched, lone)
}

/// Finds the trajectory that a name stands for.
struct Index<'a> {
    all: &'a [Trajectory],
    by_path: HashMap<String, usize>,
    /// By their holder and their id.
    embedded: HashMap<(usize, &'a str), usize>,
    /// For each trajectory, the names in it that match no input.
    missing: BTreeMap<usize, Vec<&'a str>>,
}

impl<'a> Index<'a> {
    fn new(all: &'a [Trajectory]) -> Self {
        let (mut by_path, mut embedded) = (HashMap::new(), HashMap::new());
        for (at, trajectory) in all.iter().enumerate().rev() {
            match (trajectory.embedded_in, &trajectory.id) {
                (None, _) => by_path.insert(resolve("", trajectory.place.path()), at),
                (Some(holder), Some(id)) => embedded.insert((holder, id.as_str()), at),
                (Some(_), None) => None,
            };
        }
        Self { all, by_path, embedded, missing: BTreeMap::new() }
    }

    fn find(&mut self, from: usize, id: Option<&'a str>, name: Option<&'a str>) -> Option<usize> {
        let embedded = id.and_then(|id| self.embedded.get(&(from, id)));
        let file = || self.by_path.get(&resolve(self.all[from].place.path(), name?));
        let found = embedded.or_else(file).copied();
        if let (None, Some(name)) = (found, name.or(id)) {
            self.missing.entry(from).or_default().push(name);
        }
        found
    }

    /// Each conversation's trajectories, in order. Every trajectory is in exactly one.
    fn chains(&mut self) -> Vec<Vec<usize>> {
        let all = self.all;
        let next: Vec<_> =
            (0..all.len()).map(|at| self.find(at, None, all[at].continued_in.as_deref())).collect();
        let mut is_continuation = vec![false; all.len()];
        next.iter().flatten().for_each(|&at| is_continuation[at] = true);

        // The second pass picks up files that continue each other in a cycle, and so have no first.
        let heads = (0..all.len()).filter(|&at| !is_continuation[at]).chain(0..all.len());
        let mut is_taken = vec![false; all.len()];
        let chain = |head| {
            let onwards = std::iter::successors(Some(head), |&at: &usize| next[at]);
            onwards.take_while(|&at| !std::mem::replace(&mut is_taken[at], true)).collect()
        };
        let mut chains: Vec<Vec<_>> = heads.map(chain).collect();
        chains.retain(|chain| !chain.is_empty());
        chains.sort_unstable();
        chains
    }

    /// The caller of each sub-agent, by the sub-agent's position.
    fn callers(&mut self) -> HashMap<usize, Caller> {
        let mut callers = HashMap::new();
        for (at, trajectory) in self.all.iter().enumerate() {
            if let Some(holder) = trajectory.embedded_in {
                callers.entry(at).or_insert((holder, None));
            }
            let steps = trajectory.steps.iter().filter(|(_, step)| !step.is_copied_context);
            for result in steps.flat_map(|(_, step)| step.results()) {
                for named in result.subagent_trajectory_ref.iter().flatten() {
                    let (id, path) = (&named.trajectory_id, &named.trajectory_path);
                    if let Some(child) = self.find(at, id.as_deref(), path.as_deref())
                        && child != at
                    {
                        callers.entry(child).or_insert((at, result.source_call_id.clone()));
                    }
                }
            }
        }
        callers
    }

    fn warn_of_missing(self, log: &mut Log) {
        for (from, names) in self.missing {
            let names = listed(names.iter().map(|name| excerpt(name, NAME_CHARS)), names.len());
            let fact = format!("it names trajectories that are not among the inputs: {names}");
            log.warn(self.all[from].place.path(), format!("{fact}; pass their whole folder"));
        }
    }
}

/// The path that `name` means in the folder of `file`, without `.` and, where possible, `..`.
fn resolve(file: &str, name: &str) -> String {
    let folder = if name.starts_with('/') { "" } else { split_path(file).0 };
    let path = format!("{folder}{name}");
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}
