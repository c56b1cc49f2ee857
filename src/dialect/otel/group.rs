//! Sorts spans into turns, and turns into conversations.

use std::collections::{BTreeSet, HashMap};

use super::model::Model;
use super::span::{Id, MILLISECOND, Span};
use super::tree::Ancestry;
use crate::json::Text;

#[derive(Default)]
pub(super) struct Conversation<'a> {
    pub session: Option<&'a Text>,
    pub turns: Vec<Turn<'a>>,
    /// For a sub-agent, the earlier conversation and the tool span in it that started this one.
    pub caller: Option<(usize, usize)>,
    last_model: Option<(usize, &'a Span)>,
}

/// An agent span and what ran below it. Before grouping, a bare span is a turn of its own.
#[derive(Default)]
pub(super) struct Turn<'a> {
    pub agent: Option<&'a Span>,
    /// Its model and tool spans with their positions among all spans, by start time.
    pub spans: Vec<(usize, &'a Span)>,
    /// The last span that paused, other than a tool span.
    pub pause: Option<&'a Span>,
    /// A span around its last step that ended in error, with no step of a later turn below it.
    pub failure: Option<Failure<'a>>,
    has_model: bool,
    session: Option<&'a Text>,
}

#[derive(Clone, Copy)]
pub(super) struct Failure<'a> {
    pub span: &'a Span,
    /// It is above the turn's agent span, so the agent may have done its part.
    pub is_outside: bool,
}

impl<'a> Turn<'a> {
    pub(super) fn models(&self) -> impl DoubleEndedIterator<Item = (&'a Span, &'a Model)> {
        self.spans.iter().filter_map(|&(_, span)| Some((span, span.model()?)))
    }

    fn add_pause(&mut self, pause: Option<&'a Span>) {
        self.pause = self.pause.into_iter().chain(pause).max_by_key(|span| span.end);
    }

    /// The agent span first, if there is one.
    pub(super) fn all_spans(&self) -> impl Iterator<Item = &'a Span> {
        self.agent.into_iter().chain(self.spans.iter().map(|&(_, span)| span))
    }
}

/// `spans` are sorted by start time, and so are the conversations and their turns.
pub(super) fn conversations<'a>(spans: &'a [Span], above: &[Ancestry]) -> Vec<Conversation<'a>> {
    let mut turns = turns(spans, above);
    let mut grouping = Grouping::default();
    let mut owners = vec![None; spans.len()];
    let mut pending = Vec::new();
    for next in 0..spans.len() {
        pending.push(next);
        while let Some(at) = pending.pop() {
            let tool = above[at].tool.filter(|_| above[at].agent == Some(at));
            // Clocks differ, so a sub-agent may seem to start before the turn that called it.
            if let Some(tool) = tool.filter(|&tool| owners[tool].is_none()) {
                pending.extend([at, above[tool].agent.unwrap_or(tool)]);
            } else if let Some(mut turn) = turns.remove(&at) {
                let owner = match tool.and_then(|tool| Some((owners[tool]?, tool))) {
                    Some(caller) => grouping.for_sub_agent(&turn, caller),
                    None => {
                        let inherited = || spans[above[at].session?].facts.session.as_ref();
                        turn.session = turn.session.or_else(inherited);
                        grouping.for_turn(&turn, spans[at].trace)
                    }
                };
                turn.spans.iter().for_each(|&(at, _)| owners[at] = Some(owner));
                grouping.add(owner, turn);
            }
        }
    }
    // A bare span that joined an agent's turn may have begun before the agent's own.
    for turn in grouping.conversations.iter_mut().flat_map(|it| &mut it.turns) {
        turn.spans.sort_by_key(|&(at, _)| at);
    }
    grouping.conversations
}

/// Each agent's turn and each bare span, by the position of the agent span or the bare one.
fn turns<'a>(spans: &'a [Span], ancestries: &[Ancestry]) -> HashMap<usize, Turn<'a>> {
    let mut turns = HashMap::<usize, Turn>::new();
    for (at, (span, above)) in spans.iter().zip(ancestries).enumerate() {
        let is_model = span.model().is_some() && !above.is_in_model;
        let is_step = is_model || span.tool().is_some();
        let Some(head) = above.agent.or(is_step.then_some(at)) else { continue };
        let turn = turns.entry(head).or_default();
        turn.agent = above.agent.map(|agent| &spans[agent]);
        turn.session =
            spans[head].facts.session.as_ref().or(turn.session).or(span.facts.session.as_ref());
        turn.has_model |= is_model;
        turn.spans.extend(is_step.then_some((at, span)));
    }
    add_pauses(spans, ancestries, &mut turns);
    add_failures(spans, ancestries, &mut turns);
    turns
}

/// An error may stand only on a span around the steps, as a graph's step limit does.
fn add_failures<'a>(spans: &'a [Span], above: &[Ancestry], turns: &mut HashMap<usize, Turn<'a>>) {
    let mut last_below = HashMap::new();
    for (&head, turn) in &*turns {
        let last =
            turn.spans.iter().map(|it| it.0).rfind(|&at| above[at].tool.is_none()).unwrap_or(head);
        if let Some(failed) = above[last].failed {
            let latest = last_below.entry(failed).or_insert((last, head));
            *latest = (last, head).max(*latest);
        }
    }
    for (failed, (_, head)) in last_below {
        let is_outside = above[failed].agent != above[head].agent;
        let failure = Failure { span: &spans[failed], is_outside };
        turns.entry(head).and_modify(|turn| turn.failure = Some(failure));
    }
}

/// Any span can pause, such as a graph's node. With no agent span above, it pauses the turn that
/// had last begun in its trace.
fn add_pauses<'a>(spans: &'a [Span], above: &[Ancestry], turns: &mut HashMap<usize, Turn<'a>>) {
    let is_pause = |&at: &usize| spans[at].is_paused && spans[at].tool().is_none();
    let mut heads = None;
    for at in (0..spans.len()).filter(is_pause) {
        let pause = &spans[at];
        let head = above[at].agent.or_else(|| {
            let heads: &BTreeSet<_> = heads.get_or_insert_with(|| {
                let outermost = turns.keys().filter(|&&head| above[head].tool.is_none());
                outermost.map(|&head| (spans[head].trace, spans[head].start, head)).collect()
            });
            let begun = (pause.trace, 0, 0)..=(pause.trace, pause.end, usize::MAX);
            heads.range(begun).next_back().map(|&(_, _, head)| head)
        });
        if let Some(turn) = head.and_then(|head| turns.get_mut(&head)) {
            turn.add_pause(Some(pause));
        }
    }
}

#[derive(Default)]
struct Grouping<'a> {
    conversations: Vec<Conversation<'a>>,
    /// By the conversation that called it, if any, and its session id.
    by_session: HashMap<(Option<usize>, &'a Text), usize>,
    by_trace: HashMap<Id, usize>,
    /// By [`Model::next_prefix`]: the model span's position, and its conversation.
    by_next_prefix: HashMap<u64, Vec<(usize, usize)>>,
    /// The conversation that last had a model call.
    latest: Option<usize>,
}

impl<'a> Grouping<'a> {
    fn for_turn(&mut self, turn: &Turn<'a>, trace: Option<Id>) -> usize {
        let by_trace = trace.and_then(|trace| self.by_trace.get(&trace).copied());
        let known = match turn.session {
            Some(session) => (self.by_session.get(&(None, session)).copied())
                .or(by_trace.filter(|&owner| self.conversations[owner].session.is_none())),
            None => by_trace.or_else(|| {
                let (span, model) = turn.models().next()?;
                self.continued_by(model).or_else(|| self.awaiting(span))
            }),
        };
        let owner = known.unwrap_or_else(|| self.open(None));
        self.by_trace.extend(trace.map(|trace| (trace, owner)));
        self.name(owner, turn.session);
        owner
    }

    /// Two calls of a sub-agent are one conversation only if they share a session of their own.
    fn for_sub_agent(&mut self, turn: &Turn<'a>, caller: (usize, usize)) -> usize {
        let own = turn.session.filter(|&it| Some(it) != self.conversations[caller.0].session);
        let known = own.and_then(|own| self.by_session.get(&(Some(caller.0), own)).copied());
        let owner = known.unwrap_or_else(|| self.open(Some(caller)));
        self.name(owner, turn.session);
        owner
    }

    fn open(&mut self, caller: Option<(usize, usize)>) -> usize {
        self.conversations.push(Conversation { caller, ..Conversation::default() });
        self.conversations.len() - 1
    }

    fn name(&mut self, owner: usize, session: Option<&'a Text>) {
        let conversation = &mut self.conversations[owner];
        if let Some(session) = session {
            conversation.session = Some(session);
            self.by_session.insert((conversation.caller.map(|it| it.0), session), owner);
        }
    }

    /// The latest conversation whose last input and response are what this input begins with.
    fn continued_by(&mut self, model: &Model) -> Option<usize> {
        let has_moved_on = |&mut (at, owner): &mut (usize, usize)| {
            self.conversations[owner].last_model.is_some_and(|(last, _)| last != at)
        };
        let candidates = model.history.prefixes.iter().filter_map(|prefix| {
            let ends = self.by_next_prefix.get_mut(prefix)?;
            while ends.pop_if(has_moved_on).is_some() {}
            ends.last().copied()
        });
        candidates.max().map(|(_, owner)| owner)
    }

    /// With only the client instrumented and content capture off, each call is a trace of its own
    /// and has no input to compare. It then continues the call just before, if that asked for tools.
    fn awaiting(&self, span: &Span) -> Option<usize> {
        let owner = self.latest.filter(|&owner| self.conversations[owner].session.is_none())?;
        let (_, previous) = self.conversations[owner].last_model?;
        let is_alone = |span: &Span| {
            span.parent.is_none() && span.model().is_some_and(|it| it.history.whole().is_none())
        };
        let is_next = previous.end <= span.start.saturating_add(MILLISECOND)
            && previous.origin.service.name == span.origin.service.name;
        (is_alone(previous) && is_alone(span) && is_next && previous.responded()?.asks_for_tools())
            .then_some(owner)
    }

    fn add(&mut self, owner: usize, turn: Turn<'a>) {
        let conversation = &mut self.conversations[owner];
        let previous = conversation.last_model.map(|(_, span)| span);
        if let Some(&(at, span)) = turn.spans.iter().rfind(|(_, span)| span.model().is_some()) {
            conversation.last_model = Some((at, span));
            self.latest = Some(owner);
            let next_prefix = span.model().and_then(Model::next_prefix);
            if let Some(next_prefix) = next_prefix.filter(|_| conversation.caller.is_none()) {
                self.by_next_prefix.entry(next_prefix).or_default().push((at, owner));
            }
        }
        match (conversation.turns.last_mut(), turn.agent, &turn.spans[..]) {
            (Some(open), None, &[(at, bare)]) if continues_turn(open, previous, bare) => {
                open.has_model |= turn.has_model;
                open.add_pause(turn.pause);
                open.failure = turn.failure.or(open.failure.filter(|it| !bare.follows(it.span)));
                open.spans.push((at, bare));
            }
            _ => conversation.turns.push(turn),
        }
    }
}

/// Whether a bare span belongs to the turn before it. `previous` is the last model span so far.
fn continues_turn(turn: &Turn, previous: Option<&Span>, bare: &Span) -> bool {
    if turn.agent.is_some_and(|agent| agent.end <= bare.start) {
        return false;
    }
    let previous = previous.filter(|_| turn.has_model);
    let (Some(model), Some(previous), Some(earlier)) =
        (bare.model(), previous, previous.and_then(Span::model))
    else {
        return true;
    };
    match model.history.whole() {
        None => previous.is_error || earlier.asks_for_tools(),
        input => {
            let is_retry = previous.is_error && earlier.history.whole() == input;
            is_retry || !model.history.ends_with_prompt
        }
    }
}
