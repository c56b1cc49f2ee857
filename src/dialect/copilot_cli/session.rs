//! Sorts the events of one session by agent. Those of parallel sub-agents lie mixed in its file.

use foldhash::{HashMap, HashSet};

use super::agent::Agent;
use super::event::{Event, Kind, Shutdown};
use super::ledger::Ledger;
use crate::build::{ConversationBuilder, Stamp};
use crate::json::Text;
use crate::log::Log;
use crate::place::Place;
use crate::words::counted;

pub(in crate::dialect) struct Session {
    /// The main agent, and then the sub-agents in order of their first prompts.
    agents: Vec<Agent>,
    /// By a sub-agent's id, its position.
    positions: HashMap<Text, usize>,
    /// By a sub-agent's id, the call that started it.
    launches: HashMap<Text, Text>,
    /// The position of the sub-agent that made each call.
    callers: HashMap<Text, usize>,
    seen: HashSet<String>,
    ledger: Ledger,
    /// The responses and results of sub-agents whose prompt is not recorded.
    unprompted_steps: usize,
    /// Its file has lost records, so a sub-agent may have had a prompt that was not read.
    is_damaged: bool,
}

impl Session {
    pub(super) fn new(source: Place, is_damaged: bool) -> Self {
        Self {
            agents: vec![Agent::new(source)],
            positions: HashMap::default(),
            launches: HashMap::default(),
            callers: HashMap::default(),
            seen: HashSet::default(),
            ledger: Ledger::default(),
            unprompted_steps: 0,
            is_damaged,
        }
    }

    pub(super) fn builders(&self) -> impl Iterator<Item = &ConversationBuilder> {
        self.agents.iter().map(|agent| &agent.builder)
    }

    pub(super) fn take(&mut self, Event { id, agent_id, stamp, kind }: Event) {
        if id.as_ref().is_some_and(|id| !self.seen.insert(id.clone())) {
            return;
        }
        let main = &mut self.agents[0].builder.meta;
        main.records += 1;
        let key = match id.zip(stamp.time) {
            Some((id, time)) => format!("{id} {}", time.0),
            None if matches!(kind, Kind::Other) => return,
            None => format!("{} {}", stamp.place, main.records),
        };
        match kind {
            Kind::Start(start) => main.fill(start.session_id, None, start.copilot_version),
            Kind::Shutdown(shutdown) => self.shut_down(shutdown, key, &stamp),
            Kind::Exit(exit) => {
                main.fill(exit.session_id, None, None);
                if let Some(code) = exit.exit_code.filter(|&code| code != 0) {
                    self.agents[0]
                        .crash(Some(format!("Copilot CLI exited with code {code}").into()), &stamp);
                }
            }
            Kind::SubAgentStart(start) => self.launches.extend(agent_id.zip(start.tool_call_id)),
            kind => match agent_id.map_or(Some(0), |id| self.sub_agent(id, &kind)) {
                Some(at) => self.give_to(at, kind, key, stamp),
                None => self.pass_over(&kind),
            },
        }
    }

    fn give_to(&mut self, at: usize, kind: Kind, key: String, stamp: Stamp) {
        let agent = &mut self.agents[at];
        match (&kind, agent.turn) {
            (Kind::Usage(usage), Some(turn)) => {
                self.ledger.request((at, turn), (*usage).into(), key)
            }
            (Kind::Response(response), _) => {
                let calls = response.tool_requests.iter().filter_map(|it| it.tool_call_id.as_ref());
                self.callers.extend(calls.filter(|_| at > 0).map(|call| (call.clone(), at)));
                agent.take(kind, key, stamp);
                self.ledger.response(agent.turn.map(|turn| (at, turn)));
            }
            _ => agent.take(kind, key, stamp),
        }
    }

    fn pass_over(&mut self, kind: &Kind) {
        if let Kind::Response(_) = kind {
            self.ledger.response(None);
        }
        self.unprompted_steps += usize::from(matches!(kind, Kind::Response(_) | Kind::CallEnd(_)));
    }

    /// The sub-agent's position. It has none until its prompt comes.
    fn sub_agent(&mut self, id: Text, kind: &Kind) -> Option<usize> {
        let begins = matches!(kind, Kind::Prompt(_))
            || (self.is_damaged && matches!(kind, Kind::Response(_)));
        if begins && !self.positions.contains_key(&id) {
            let main = &self.agents[0].builder;
            let mut agent = Agent::new(main.source.clone());
            let (meta, call) = (&mut agent.builder.meta, self.launches.get(&id).unwrap_or(&id));
            meta.parent = Some(self.callers.get(call).copied().unwrap_or(0));
            (meta.parent_call, meta.version) = (Some(call.clone()), main.meta.version.clone());
            self.positions.insert(id.clone(), self.agents.len());
            self.agents.push(agent);
        }
        self.positions.get(&id).copied()
    }

    fn shut_down(&mut self, shutdown: Shutdown, key: String, stamp: &Stamp) {
        if let Some(totals) = shutdown.totals() {
            self.ledger.shutdown(totals, key, &stamp.place);
        }
        if shutdown.shutdown_type.as_deref() == Some("error") {
            self.agents[0].crash(shutdown.error_reason, stamp);
        }
    }

    /// `counted_events` has the keys of the events whose tokens earlier sessions have counted.
    pub(super) fn finish(
        mut self,
        counted_events: &mut HashSet<String>,
        log: &mut Log,
    ) -> Vec<ConversationBuilder> {
        self.agents.iter_mut().for_each(Agent::pause_if_asking);
        let mut builders: Vec<_> = self.agents.into_iter().map(|agent| agent.builder).collect();
        self.ledger.settle(&mut builders, counted_events, log);
        if self.unprompted_steps > 0 {
            let steps = counted(self.unprompted_steps, "step");
            let fact = format!("left out {steps} of sub-agents whose prompts are not recorded");
            log.note(&builders[0].source, fact);
        }
        builders
    }
}
