//! Reads and writes *sentinels*: HTML comments that carry data in a pull request's comments.
//!
//! A router, which chooses a light or a full human review for a change, reads the first three of
//! these, and prints the last:
//!
//! ```text
//! <!-- scorer-output: {"score": 3} -->
//! <!-- pe-output: {"risk": "HIGH", "privileged": false} -->
//! <!-- security-gate: true -->
//! <!-- orchestrator-verdict: hitl-light -->
//! ```

use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::cell::{Cell, SCORES};
use crate::results::risk::scale::{Risk, Route};
use crate::text::pattern;

/// The JSON of a `scorer-output` sentinel.
#[derive(Deserialize)]
struct ScorerOutput {
    score: f64,
}

/// The JSON of a `pe-output` sentinel, which holds the risk review.
#[derive(Deserialize)]
struct RiskReview {
    risk: String,
    privileged: bool,
}

/// Reads a change's score, risk and privilege from the last sentinel of each kind. The error says
/// what is wrong with them.
///
/// Nothing is guessed or given a default, because a wrong guess could lead to a lighter review.
pub fn read_cell(comments: &str) -> Result<Cell, String> {
    // These match the opening of a sentinel, such as `<!-- scorer-output:`. They are loose about
    // spaces, case and the colon, so that an oddly written one cannot let an older one win.
    let scorer_opening = pattern!(r"(?i)<!--\s*scorer-output\b\s*:?");
    let review_opening = pattern!(r"(?i)<!--\s*pe-output\b\s*:?");
    let scorer: ScorerOutput = read_last_sentinel(comments, "scorer-output", scorer_opening)?;
    let review: RiskReview = read_last_sentinel(comments, "pe-output", review_opening)?;

    let score = SCORES
        .into_iter()
        .find(|&score| f64::from(score) == scorer.score)
        .ok_or("the score is not a whole number from 1 to 10")?;
    let risk = Risk::ALL
        .iter()
        .find(|risk| risk.word() == review.risk)
        .ok_or("the risk is not exactly LOW, MEDIUM, HIGH or CRITICAL")?;
    Ok(Cell {
        score,
        risk: *risk,
        privileged: review.privileged,
    })
}

/// Parses the JSON of the last sentinel that starts with `opening`. If that one cannot be read, an
/// earlier one is not used instead. `name` is for the error.
fn read_last_sentinel<T: DeserializeOwned>(
    comments: &str,
    name: &str,
    opening: &Regex,
) -> Result<T, String> {
    let Some(last) = opening.find_iter(comments).last() else {
        return Err(format!("there is no {name} sentinel"));
    };
    let rest_of_line = comments[last.end()..].lines().next().unwrap_or_default();
    parse_body(rest_of_line.trim_start()).ok_or_else(|| {
        format!(
            "the last {name} sentinel is not one line of JSON with each field of the right type"
        )
    })
}

/// Parses text that starts with one JSON object, directly followed by `-->`.
fn parse_body<T: DeserializeOwned>(text: &str) -> Option<T> {
    // serde would also read a struct from an array, such as `[2]`.
    if !text.starts_with('{') {
        return None;
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;

    let after_json = text[values.byte_offset()..].trim_start();
    if !after_json.starts_with("-->") {
        return None;
    }
    Some(value)
}

/// Whether the comments hold `<!-- security-gate: true -->` anywhere.
pub fn has_security_gate(comments: &str) -> bool {
    pattern!(r"(?i)<!--\s*security-gate\s*:\s*true\s*-->").is_match(comments)
}

/// Returns the sentinel with which a router states its verdict.
pub fn verdict_sentinel(route: Route) -> String {
    format!("<!-- orchestrator-verdict: {route} -->")
}

/// Returns the word in each verdict sentinel of a router's output, whether or not it is a known
/// route. A word that is stated twice in a row is returned once.
pub fn stated_routes(output: &str) -> Vec<&str> {
    // Matches `<!-- orchestrator-verdict: hitl-full -->`, and captures `hitl-full`.
    let mut routes: Vec<&str> = pattern!(r"<!--\s*orchestrator-verdict:\s*(\S+?)\s*-->")
        .captures_iter(output)
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect();
    routes.dedup();
    routes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_stated_twice_is_one_route() {
        let output = [Route::Full, Route::Full, Route::Light]
            .map(verdict_sentinel)
            .join("\n");
        assert_eq!(stated_routes(&output), ["hitl-full", "hitl-light"]);
    }
}
