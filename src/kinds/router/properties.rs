//! What must hold when any text is read as a pull request's comments, or as a router's output. The
//! seeded test below and the fuzzer both call this.
//!
//! A router chooses a light or a full human review from *sentinels*, which are HTML comments that
//! carry data, such as `<!-- scorer-output: {"score": 3} -->`.

use serde_json::json;

use super::rules::{self, Matrix};
use crate::results::risk::scale::Route;

/// Asserts that the text cannot get a light review without two whole sentinels, and cannot hide a
/// sentinel that is put before or after it.
pub fn sentinels(text: &str) {
    // This matrix gives every cell a light review, so a full one can only come from the reading.
    let lenient: Matrix =
        serde_json::from_value(json!({"version": 1, "rows": [{"route": "hitl-light"}]}))
            .expect("a valid matrix");

    let lower_case = text.to_lowercase();
    let may_hold_two_sentinels = ["-output", "{", "}", "-->"]
        .iter()
        .all(|part| lower_case.matches(part).count() >= 2);
    assert!(
        may_hold_two_sentinels || lenient.decide(text, &[], &[]).route == Route::Full,
        "only two whole sentinels give the light route"
    );

    // The security gate, or a last sentinel that is invalid, overrules whatever comes before it.
    for ending in [
        "<!-- security-gate: true -->",
        "<!-- pe-output: {} -->",
        "<!-- scorer-output: {\"score\": 0} -->",
    ] {
        let comments = format!("{text}\n{ending}");
        assert_eq!(lenient.decide(&comments, &[], &[]).route, Route::Full);
    }

    let output = format!("{}\n{text}", rules::verdict_sentinel(Route::Full));
    assert_eq!(rules::stated_routes(&output).first(), Some(&"hitl-full"));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::text::test_data::{config, made_of};

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn sentinels(text in made_of(
            "<!-- scorer-output: {\"score\": 2} -->¦<!-- pe-output: {\"risk\": \"LOW\", \"privileged\": false} -->¦<!--¦ pe-output:¦-->¦{¦}¦\n¦é",
            8,
        )) {
            super::sentinels(&text);
        }
    }
}
