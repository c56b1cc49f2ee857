//! `--prices`: estimates beside recorded costs, and the models that have no price.

use serde_json::{Value, json};

use crate::manual::assert_fits_schema;
use crate::support::*;
use crate::views::fake_token;

/// A thousand tokens of `big` cost $1 in, $5 out, $0.10 from the cache, and $2 or $3 into it.
fn prices() -> Value {
    let flat = |usd: f64| json!({"input_cost_per_token": usd, "output_cost_per_token": usd});
    json!({
        "sample_spec": {"input_cost_per_token": "the price of a token", "max_tokens": "a limit"},
        "big": {
            "litellm_provider": "acme", "input_cost_per_token": 1e-3, "output_cost_per_token": 5e-3,
            "cache_read_input_token_cost": 1e-4, "cache_creation_input_token_cost": 2e-3,
            "cache_creation_input_token_cost_above_1hr": 3e-3, "input_cost_per_token_batches": 0.5,
            "input_cost_per_token_above_200k_tokens": 2e-3, "output_cost_per_token_above_200k_tokens": 1e-2,
        },
        "big-latest": {"alias_of": "big"},
        "small": flat(1e-4),
        "ranged": {"tiered_pricing": [
            with(flat(1e-4), "range", json!([0, 500.0])), with(flat(2e-4), "range", json!([500.0, 9000])),
        ]},
        "cloud/big": flat(4e-3),
        "cloud/hosted": flat(3e-3),
        "cloud/disputed": flat(1e-3),
        "other/disputed": flat(2e-3),
        "painter": {"output_cost_per_image": 0.04, "input_cost_per_token": null},
    })
}

fn scratch(records: &[Value]) -> Scratch {
    Scratch::new().with("prices.json", prices().to_string()).with("log", lines(records))
}

fn priced(records: &[Value]) -> Run {
    scratch(records).extract(&["log", "--prices", "prices.json"])
}

/// The estimate of each turn of each conversation, in cents.
fn cents(run: &Run) -> Vec<Option<i64>> {
    let estimate = |turn: &Value| turn["usage"]["estimatedCostUsd"].as_f64();
    let turns = all_turns(&run.analysis["conversations"]);
    turns.map(|turn| estimate(turn).map(|usd| (usd * 100.0).round() as i64)).collect()
}

fn tokens(input: u64, output: u64) -> Value {
    json!({"input_tokens": input, "output_tokens": output})
}

fn user(text: &str) -> Value {
    json!({"type": "user", "sessionId": "s", "uuid": "u", "parentUuid": null,
        "message": {"role": "user", "content": text}})
}

fn answer(id: &str, model: &str, usage: Value) -> Value {
    json!({"type": "assistant", "message": {"id": id, "model": model, "usage": usage,
        "content": [{"type": "text", "text": id}], "stop_reason": "end_turn"}})
}

fn init() -> Value {
    json!({"type": "system", "subtype": "init", "session_id": "s", "tools": ["Task"]})
}

fn result(key: &str, value: impl Into<Value>) -> Value {
    with(
        json!({"type": "result", "subtype": "success", "num_turns": 1, "result": "So"}),
        key,
        value,
    )
}

#[test]
fn each_kind_of_token_has_its_own_price() {
    let usage = json!({"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 10_000,
        "cache_creation_input_tokens": 3000, "cache_creation": {"ephemeral_1h_input_tokens": 1000}});
    let run = priced(&[user("Go"), answer("a", "big", usage.clone())]);
    assert_eq!(cents(&run), [Some(100 + 50 + 100 + 400 + 300)]);
    assert!(run.ending(0)["usage"].get("costUsd").is_none());
    assert_has(&run.stdout, "\nCost     The cost is about $9.50 (estimate).\n");
    assert_has(&run.notes(), "The cost is about $9.50 (estimate).");
    assert_eq!(cents(&priced(&[user("Go"), answer("a", "small", usage)])), [Some(141)]);
}

#[test]
fn cached_tokens_inside_the_input_count_are_paid_for_once() {
    let trajectory = json!({"schema_version": "ATIF-v1.7", "agent": {"name": "a", "model_name": "big"},
        "steps": [{"step_id": 1, "source": "user", "message": "Go"},
            {"step_id": 2, "source": "agent", "message": "So",
             "metrics": {"prompt_tokens": 11_000, "cached_tokens": 10_000, "completion_tokens": 100}}]});
    assert_eq!(cents(&priced(&[trajectory])), [Some(100 + 100 + 50)]);
}

#[test]
fn a_tier_goes_by_the_size_of_each_request() {
    let of = |model, inputs: &[u64]| {
        let answers = inputs.iter().map(|&it| answer(&it.to_string(), model, tokens(it, 1000)));
        cents(&priced(&[user("Go")].into_iter().chain(answers).collect::<Vec<_>>()))
    };
    assert_eq!(of("big", &[150_000, 200_000]), [Some(35_000 + 1000)]);
    assert_eq!(of("big", &[1000, 300_000]), [Some(100 + 500 + 60_000 + 1000)]);
    assert_eq!(of("ranged", &[500, 1000]), [Some(15 + 40)]);

    let of_totals = |ids: &[&str]| {
        let answers = ids.iter().map(|id| answer(id, "big", Value::Null));
        let end = result("usage", tokens(300_000, 0));
        cents(&priced(&[init()].into_iter().chain(answers).chain([end]).collect::<Vec<_>>()))
    };
    assert_eq!([of_totals(&["a"]), of_totals(&["a", "b"])], [[Some(60_000)], [Some(30_000)]]);
}

#[test]
fn a_name_may_differ_in_its_provider_and_in_nothing_else() {
    for (model, expected) in [
        ("big", Some(100)),
        ("acme/big", Some(100)),
        ("big-latest", Some(100)),
        ("cloud/big", Some(400)),
        ("hosted", Some(300)),
        ("disputed", None),
        ("reseller/big", None),
        ("big-20260101", None),
        ("painter", None),
        ("sample_spec", None),
    ] {
        let run = priced(&[user("Go"), answer("a", model, tokens(1000, 0))]);
        assert_eq!(cents(&run), [expected], "{model}");
        let sentence = format!("The cost leaves out {model}, for which there is no price.");
        assert_eq!(run.stdout.contains(&sentence), expected.is_none(), "{}", run.stdout);
    }
}

#[test]
fn an_estimate_that_leaves_something_out_says_at_least() {
    let (big, small) = (answer("a", "big", tokens(1000, 0)), answer("b", "small", tokens(1000, 0)));
    let mut unfinished = answer("a", "big", tokens(1000, 2));
    unfinished["message"]["stop_reason"] = Value::Null;
    for (records, expected) in [
        (vec![user("Go"), big.clone(), small.clone()], "about $1.10"),
        (vec![user("Go"), big.clone(), answer("b", "new", tokens(9, 9))], "at least $1.00"),
        (vec![user("Go"), unfinished], "at least $1.01"),
        // Only the totals have the output, and either model may have written it.
        (vec![init(), big, small, result("usage", tokens(2000, 1000))], "at least $1.20"),
    ] {
        assert_has(&priced(&records).stdout, &format!("The cost is {expected} (estimate)."));
    }
    let nameless = priced(&[init(), result("usage", tokens(5, 5))]);
    assert_has(&nameless.notes(), "The cost leaves out tokens whose model is not recorded.");
}

#[test]
fn a_recorded_cost_wins_also_for_the_sub_agents_that_it_covers() {
    let mut start = answer("a", "big", tokens(1000, 0));
    start["message"]["content"] =
        json!([{"type": "tool_use", "id": "t", "name": "Task", "input": {"prompt": "Look"}}]);
    let inner = [
        json!({"type": "user", "message": {"role": "user", "content": "Look"}}),
        answer("b", "big", tokens(2000, 0)),
    ];
    let inner = inner.map(|record| with(record, "parent_tool_use_id", "t"));
    let killed = [&[init(), start], &inner[..]].concat();
    assert_eq!(cents(&priced(&killed)), [Some(100), Some(200)]);

    let whole = [killed, vec![result("total_cost_usd", 7.0)]].concat();
    let run = priced(&whole);
    assert_eq!((cents(&run), &run.ending(0)["usage"]["costUsd"]), (vec![None; 2], &json!(7.0)));
    assert!(!run.stdout.contains("Cost"), "{}", run.stdout);

    let run = priced(&[whole, vec![init(), answer("c", "big", tokens(500, 0))]].concat());
    assert_eq!(cents(&run), [None, Some(50), None]);
    assert_has(&run.stdout, "about $7.50 (partly an estimate)");
}

#[test]
fn a_turn_that_a_running_total_has_paid_for_gets_no_estimate() {
    let turn = |id| [init(), answer(id, "big", tokens(1000, 0)), result("total_cost_usd", 7.0)];
    assert_eq!(cents(&priced(&[turn("a"), turn("b")].concat())), [None, None]);

    let mut records = [turn("a"), turn("b")].concat();
    records[2] = result("usage", tokens(1000, 0));
    assert_has(&priced(&records).stdout, "The cost is at least $7.00.");
}

#[test]
fn a_recorded_cost_of_zero_is_no_cost() {
    let pi = |costs: &[f64]| {
        let says = |cost: &f64| {
            json!({"role": "assistant", "content": [{"type": "text", "text": "So"}], "model": "big",
                "stopReason": "stop", "usage": {"input": 1000, "output": 0, "cost": {"total": cost}}})
        };
        let messages =
            [json!({"role": "user", "content": "Go"})].into_iter().chain(costs.iter().map(says));
        let entries = messages.map(|message| json!({"type": "message", "message": message}));
        let header =
            json!({"type": "session", "id": "s", "timestamp": "2026-05-01T10:00:00Z", "cwd": "/"});
        [header].into_iter().chain(entries).collect::<Vec<_>>()
    };
    let stream = [init(), answer("a", "big", tokens(1000, 0)), result("total_cost_usd", 0)];
    for records in [&pi(&[0.0])[..], &stream] {
        assert_has(&scratch(records).run(&["show", "log"]).stdout, "1,000 tokens in, 0 out\n");
        assert_eq!(cents(&priced(records)), [Some(100)]);
    }
    assert_has(&priced(&pi(&[0.25, 0.0])).stdout, "about $1.25 (partly an estimate)");
}

#[test]
fn estimates_survive_in_a_report_until_other_prices_replace_them() {
    let scratch = scratch(&[
        user("Go"),
        answer("a", "big", tokens(1000, 0)),
        answer("b", "new", tokens(500, 0)),
    ])
    .with("later.json", json!({"big": prices()["small"], "new": prices()["small"]}).to_string());
    scratch.run(&["log", "--prices", "prices.json", "-o", "stored"]);
    let again = scratch.extract(&["stored"]);
    assert_has(&again.stdout, "at least $1.00 (estimate).\nCost     The cost leaves out new,");
    assert_fits_schema("analysis", [again.analysis]);
    let later = scratch.extract(&["stored", "--prices", "later.json"]);
    assert_has(&later.stdout, "about $0.1500 (estimate).\nWrote");
}

#[test]
fn every_command_takes_prices_and_a_batch_reads_again_when_they_change() {
    let scratch = scratch(&[user("Go"), answer("a", "big", tokens(1000, 0))]);
    let run = |scratch: &Scratch, command: &[&str]| {
        scratch.run(&[command, &["log", "--prices", "prices.json"]].concat()).stdout
    };
    let batch = ["batch", "-o", "triage"];
    for command in [&["show"][..], &["ci"], &batch] {
        assert_has(&run(&scratch, command), "about $1.00 (estimate)");
    }
    let row = &parse_lines(&scratch.text("triage/index.jsonl"))[0];
    assert_eq!((&row["estimatedCostUsd"], row.get("costUsd")), (&json!(1.0), None));
    assert_has(&run(&scratch, &batch), "0 read, 1 unchanged");
    let scratch = scratch.with("prices.json", json!({"big": prices()["small"]}).to_string());
    assert_has(&run(&scratch, &batch), "about $0.1000 (estimate)");
}

#[test]
fn a_secret_in_the_name_of_an_unpriced_model_is_masked() {
    let token = fake_token(1);
    let scratch = scratch(&[user("Go"), answer("a", &format!("m-{token}"), tokens(5, 5))]);
    let run = scratch.extract(&["log", "--prices", "prices.json"]);
    [&run.stdout, &run.notes()].iter().for_each(|text| assert_has(text, "out m-[REDACTED-github"));
    let run = scratch.extract(&["log", "--prices", "prices.json", "--redact"]);
    assert!(!run.analysis.to_string().contains(&token));
}

#[test]
fn a_bad_price_file_is_wrong_usage() {
    for (text, problem) in [
        ("{\n\"big\": {},\n}", "no JSON object of models (trailing comma at line 3"),
        ("[]", "no JSON object of models"),
        (r#"{"name": "a package", "big": {"input": 3}}"#, "no price for any model"),
        (
            r#"{"big": {"input_cost_per_token": "3e-6"}}"#,
            "model `big`, `input_cost_per_token` is no",
        ),
        (r#"{"big": {"output_cost_per_token": 15}}"#, "no number of dollars from 0 to 1"),
    ] {
        let run = scratch(&[user("Go")]).with("bad", text).extract(&["log", "--prices", "bad"]);
        assert_eq!((run.code, &run.manifest), (2, &Value::Null));
        assert_has(&run.stderr, problem);
    }
    assert_eq!(scratch(&[user("Go")]).extract(&["log", "--prices", "missing"]).code, 2);
}
