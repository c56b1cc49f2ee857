use super::*;
use crate::json::Text;
use crate::model::{Call, Conversation, Outcome, Status, ToolStep, Turn, Usage};
use crate::place::Place;

fn builder(endings: Endings) -> ConversationBuilder {
    let mut builder = ConversationBuilder::new(Place::file(&"file".into()), endings);
    builder.prompt(Text::from("go"));
    builder
}

fn finish(builder: ConversationBuilder) -> Conversation {
    builder.finish(String::new(), "test")
}

fn at_ms(time: i64) -> Stamp {
    Stamp::new(Place::file(&"file".into()), Some(Time(time)))
}

fn call(name: &str, id: Option<&str>, args: &str) -> Call {
    Call::new(Some(name.into()), id.map(Text::from), Some(args.into()))
}

fn result(name: &str, id: Option<&str>, text: &str) -> ToolStep {
    let call = Call::new(Some(name.into()), id.map(Text::from), None);
    ToolStep { call, result: Some(text.into()), ..ToolStep::default() }
}

fn says(text: &str) -> Reply {
    Reply { text: Some(text.into()), ..Reply::default() }
}

fn output(tokens: u64) -> Usage {
    Usage { output_tokens: Some(tokens), ..Usage::default() }
}

/// Each tool step as `arguments=result`.
fn pairs(turn: &Turn) -> Vec<String> {
    let pair = |(_, step): (_, &ToolStep)| {
        [&step.call.args, &step.result].map(|it| it.as_ref().map_or("", |it| it.as_str())).join("=")
    };
    turn.tool_steps().map(pair).collect()
}

#[test]
fn a_result_finds_its_call_by_id_in_any_later_turn() {
    let mut builder = builder(Endings::Recorded);
    builder.at(at_ms(10)).call(call("ask", Some("a"), "first"));
    builder.call(call("ask", Some("b"), "never answered"));
    builder.prompt(None);
    builder.at(at_ms(35)).result(result("", Some("a"), "yes"));
    builder.result(result("", Some("c"), "stray"));
    assert_eq!(builder.strays().len(), 1);

    let [first, second] = &finish(builder).turns[..] else { panic!("two turns") };
    assert_eq!(first.tools, ["ask"]);
    assert_eq!(first.unfinished_calls, [call("ask", Some("b"), "never answered")]);
    assert_eq!(pairs(second), ["first=yes", "=stray"]);
    assert_eq!(second.steps[0].duration_ms, Some(25.0));
}

#[test]
fn without_ids_a_result_takes_the_turns_earliest_call_to_its_tool() {
    let mut builder = builder(Endings::Recorded);
    builder.call(call("find", None, "earlier turn"));
    builder.prompt(None);
    for (name, args) in [("sum", "other tool"), ("find", "one"), ("find", "two")] {
        builder.call(call(name, None, args));
    }
    builder.result(result("find", None, "1"));
    assert_eq!(builder.waiting_calls().count(), 2);
    assert_eq!(pairs(&finish(builder).turns[1]), ["one=1"]);
}

#[test]
fn a_call_from_before_a_turns_start_is_not_among_its_tools() {
    let mut builder = ConversationBuilder::new(Place::file(&"file".into()), Endings::Recorded);
    builder.call(call("ask", Some("a"), "early"));
    builder.prompt(None);
    builder.result(result("", Some("a"), "late"));
    let turn = &finish(builder).turns[0];
    assert_eq!((pairs(turn), turn.tools.len()), (vec!["early=late".to_owned()], 0));
}

#[test]
fn listed_results_pair_by_id_and_then_by_position() {
    let mut builder = builder(Endings::Recorded);
    let calls = ["a", "b", "c"].map(|id| call("run", Some(id), id));
    let results = [(None, "first free"), (Some("a"), "part 1"), (Some("a"), "part 2")];
    builder.calls_and_results(calls.into(), results.map(|(id, it)| result("", id, it)).into());
    assert_eq!(pairs(&finish(builder).turns[0]), ["b=first free", "a=part 1\npart 2", "c="]);
}

#[test]
fn the_parts_of_a_response_make_one_step() {
    let mut builder = builder(Endings::Inferred);
    let part =
        |text, tokens| Reply { id: Some("r".into()), usage: Some(output(tokens)), ..says(text) };
    builder.at(at_ms(100)).request(None);
    builder.at(at_ms(130)).reply(part("one", 4));
    builder.at(at_ms(150)).reply(part("two", 9));

    let turn = &finish(builder).turns[0];
    assert_eq!((turn.steps.len(), turn.steps[0].duration_ms), (1, Some(50.0)));
    assert_eq!((turn.final_answer.as_deref(), turn.usage), (Some("one\n\ntwo"), Some(output(9))));
}

#[test]
fn a_turn_that_just_stops_ends_by_its_formats_convention() {
    let ending = |endings, reply| {
        let mut builder = builder(endings);
        builder.reply(reply);
        let outcome = finish(builder).turns.remove(0).outcome;
        (outcome.status, outcome.is_normal_end)
    };
    let acts = || Reply { calls: vec![call("run", None, "")], ..says("now") };
    assert_eq!(ending(Endings::Recorded, says("done")), (Status::Incomplete, false));
    assert_eq!(ending(Endings::Inferred, says("done")), (Status::Completed, false));
    assert_eq!(ending(Endings::Inferred, acts()), (Status::Incomplete, false));
    assert_eq!(ending(Endings::OfRequest, acts()), (Status::Incomplete, true));
}

#[test]
fn only_the_last_error_can_end_a_turn() {
    let mut builder = builder(Endings::Inferred);
    let error = |text: &str| Outcome::failed(Some(text.into()), None);
    builder.error(error("first"));
    builder.reply(says("thinking again"));
    builder.error(error("second"));
    builder.error(error("third"));

    let turn = &finish(builder).turns[0];
    assert_eq!((turn.retries.count, &turn.retries.last_error), (2, &Some("second".into())));
    assert_eq!(
        (turn.outcome.status, turn.outcome.error.as_deref()),
        (Status::Failed, Some("third"))
    );
}

#[test]
fn a_running_total_that_falls_has_started_over() {
    let mut total = RunningTotal::default();
    let shares = [10, 25, 25, 4, 6].map(|tokens| total.share(output(tokens)));
    assert_eq!(shares, [10, 15, 0, 4, 2].map(output));
}

#[test]
fn sub_agents_follow_their_parents_and_a_cycle_loses_none() {
    let parents = [Some(2), None, Some(1), Some(1), Some(5), Some(4)];
    let numbered = parents.into_iter().zip(0..).map(|(parent, number)| {
        let mut builder = builder(Endings::Recorded);
        (builder.meta.parent, builder.meta.records) = (parent, number);
        builder
    });
    let members = |family: Family| {
        Vec::from_iter(family.into_members().iter().map(|it| (it.meta.records, it.meta.parent)))
    };
    let families: Vec<_> = link(numbered).into_iter().map(members).collect();
    let tree = vec![(1, None), (2, Some(0)), (0, Some(1)), (3, Some(0))];
    assert_eq!(families, [tree, vec![(4, None), (5, Some(0))]]);
}
