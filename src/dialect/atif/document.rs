//! Streams a file's documents: trajectories, those embedded in them, and trial results.

use serde::Deserialize;

use super::step::Step;
use super::trial::Trial;
use crate::dialect::provider::ToolDefinition;
use crate::dialect::unknown_kinds::UnknownKinds;
use crate::error::Refusal;
use crate::frame::Source;
use crate::json::Text;
use crate::log::Log;
use crate::place::Place;
use crate::words::excerpt;

pub(super) const ANY_VERSION: &str = "ATIF-v";
/// How deep sub-agents may lie inside sub-agents.
const EMBEDDING_DEPTH: usize = 64;

#[derive(Default)]
pub(in crate::dialect) struct Documents {
    /// Each before those that it embeds.
    pub(super) trajectories: Vec<Trajectory>,
    pub(super) trials: Vec<Trial>,
    newer_version: Option<String>,
}

pub(super) struct Trajectory {
    pub place: Place,
    pub id: Option<String>,
    pub session_id: Option<Text>,
    pub agent: Agent,
    pub steps: Vec<(Place, Step)>,
    pub continued_in: Option<String>,
    /// The position of the trajectory that holds this one.
    pub embedded_in: Option<usize>,
}

#[derive(Default, Deserialize)]
pub(super) struct Agent {
    pub name: Option<String>,
    pub version: Option<String>,
    pub model_name: Option<String>,
    pub tool_definitions: Option<Vec<ToolDefinition>>,
}

/// Version 2 has its version here.
#[derive(Deserialize)]
struct Meta {
    schema_version: String,
}

impl Documents {
    pub(super) fn read(source: &mut Source) -> Result<Self, Refusal> {
        let mut documents = Self::default();
        while source.next_document() {
            if source.peek().is_array() {
                source.items(|source| documents.read_one(source, None, 0));
            } else {
                documents.read_one(source, None, 0);
            }
            if let Some(version) = &documents.newer_version {
                return Err(Refusal::newer(excerpt(version, 40)));
            }
        }
        documents.trajectories.iter().for_each(|it| it.report_unknown_parts(&mut source.log));
        Ok(documents)
    }

    fn read_one(&mut self, source: &mut Source, embedded_in: Option<usize>, depth: usize) {
        let (at, place) = (self.trajectories.len(), source.place());
        self.trajectories.push(Trajectory::new(place.clone(), embedded_in));
        let (mut version, mut is_trial, mut exception) = (None, false, None);
        source.members(|source, key| {
            let trajectory = &mut self.trajectories[at];
            match key {
                "schema_version" => version = source.parse(),
                "meta" => {
                    version = version.take().or(source.parse().map(|it: Meta| it.schema_version))
                }
                "trajectory_id" => trajectory.id = source.parse(),
                "session_id" => trajectory.session_id = source.parse(),
                "agent" => trajectory.agent = source.parse().unwrap_or_default(),
                "continued_trajectory_ref" => trajectory.continued_in = source.parse(),
                "steps" if !source.peek().is_array() => {
                    source.log.damage(source.place(), "skipped `steps`, which is not a list");
                }
                "steps" => {
                    trajectory.steps =
                        source.map_items(|record| Ok(Some((record.place(), record.parse()?))));
                }
                "subagent_trajectories" if depth == EMBEDDING_DEPTH => {
                    let fact = format!("skipped sub-agents nested more than {depth} deep");
                    source.log.warn(source.place(), fact);
                }
                "subagent_trajectories" => {
                    source.items(|source| self.read_one(source, Some(at), depth + 1));
                }
                "trial_name" => is_trial = true,
                "exception_info" => exception = source.parse(),
                _ => {}
            }
        });
        let is_trajectory = version.is_some()
            || self.trajectories.len() > at + 1
            || !self.trajectories[at].steps.is_empty();
        if !is_trajectory {
            self.trajectories.pop();
            self.trials.extend(is_trial.then_some(Trial { place, exception }));
        }
        self.newer_version = self.newer_version.take().or(version.filter(|it| is_newer(it)));
    }
}

impl Trajectory {
    fn new(place: Place, embedded_in: Option<usize>) -> Self {
        let (agent, steps) = (Agent::default(), Vec::new());
        Self { place, id: None, session_id: None, agent, steps, continued_in: None, embedded_in }
    }

    fn report_unknown_parts(&self, log: &mut Log) {
        let messages = self.steps.iter().filter_map(|(_, step)| step.message.as_ref());
        let mut unknown = UnknownKinds::default();
        unknown.extend(messages.flat_map(|message| message.unknown_kinds_in("message")));
        let Agent { name, version, .. } = &self.agent;
        let producer =
            name.iter().chain(version).cloned().reduce(|name, it| format!("{name} {it}"));
        unknown.report(self.place.path(), producer.as_deref(), log);
    }
}

fn is_newer(version: &str) -> bool {
    let major = version.strip_prefix(ANY_VERSION).and_then(|number| number.split('.').next());
    major.is_some_and(|major| major != "1")
}
