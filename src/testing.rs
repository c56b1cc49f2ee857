//! What the unit tests of several modules share.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

/// The same cases on every run.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(0x7572_6e73);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// JSON whose strings are full of the characters that a skimmer or printer could trip on.
pub(crate) fn any_json() -> impl Strategy<Value = Value> {
    const TEXT: &str = "[a-c\"\\\\{}\\[\\],: \n\t\u{1}\u{7f}é😀]{0,40}";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        TEXT.prop_map(Value::from),
    ];
    leaf.prop_recursive(5, 60, 6, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..6).prop_map(Value::from),
            prop::collection::vec((TEXT, inner), 0..6).prop_map(Value::from_iter),
        ]
    })
}
