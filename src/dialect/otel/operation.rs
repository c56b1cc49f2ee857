//! What a span did, whichever family of attributes says so.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::model::Model;
use crate::dialect::unknown_kinds::UnknownKind;
use crate::json::{Text, Value};
use crate::model::{Call, Usage};

/// All that is taken from a span's attributes. No other attribute outlives the parse, which keeps
/// request headers out of every output.
#[derive(Default)]
pub(super) struct Facts {
    pub operation: Operation,
    pub session: Option<Text>,
    pub error_type: Option<Text>,
    /// The attributes tell of a failure that the span's status may not.
    pub is_failed: bool,
    pub library: Option<Library>,
    /// It is a chain or a graph, and no span of the program around it.
    pub is_workflow: bool,
    /// An attribute that should hold JSON does not.
    pub is_garbled: bool,
    pub unknown_parts: Vec<UnknownKind>,
    pub hidden_keys: BTreeSet<&'static str>,
}

/// The libraries that can be told by their attributes, since not every export names the scope.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Library {
    AiSdk,
    OpenInference,
    PydanticAi,
}

#[derive(Default)]
pub(super) enum Operation {
    Model(Box<Model>),
    Tool(Box<Tool>),
    Agent(Box<Agent>),
    /// It only links its children to its ancestors.
    #[default]
    Other,
}

pub(super) struct Tool {
    pub call: Call,
    pub result: Option<Value>,
    /// It waits for approval or for someone else to run it.
    pub is_deferred: bool,
}

#[derive(Default)]
pub(super) struct Agent {
    pub prompt: Option<Text>,
    pub answer: Option<Text>,
    /// pydantic-ai's `final_result`.
    pub structured_answer: Option<Text>,
    pub offer: Option<Arc<[String]>>,
    pub totals: Usage,
    /// The LangGraph node in which it ran.
    pub graph_node: Option<Text>,
}

impl Facts {
    /// Adds what an event of the span says.
    pub(super) fn fill_from(&mut self, event: Self) {
        self.operation.fill_from(event.operation);
        self.session = self.session.take().or(event.session);
        self.is_garbled |= event.is_garbled;
        self.unknown_parts.extend(event.unknown_parts);
    }
}

impl Operation {
    pub(super) fn fill_from(&mut self, event: Self) {
        let (agent, prompt, answer) = match (self, event) {
            (Self::Model(model), Self::Model(event)) => return model.fill_from(*event),
            (Self::Agent(agent), Self::Agent(event)) => (agent, event.prompt, event.answer),
            (Self::Agent(agent), Self::Model(event)) => {
                let answer = Some(event.response.content).filter(|text| !text.is_empty());
                (agent, event.history.prompt.map(Arc::unwrap_or_clone), answer)
            }
            _ => return,
        };
        agent.prompt = agent.prompt.take().or(prompt);
        agent.answer = agent.answer.take().or(answer);
    }
}
