//! Decides whether a circuit breaker stops an agent's loop, as the npm package loop-context 1.5.0
//! does.
//!
//! The breaker reads a ledger, which is the loop's record of attempts. Three of its rules look only
//! at the streak: the unbroken run of failures at the end of the ledger.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize, Serializer};

use super::signature::{signature, similarity};
use crate::text::spelling::{closest, count};

/// What a decision has as its trigger, in place of a rule's name, when no rule fired.
pub const NO_TRIGGER: &str = "ok";

/// The thresholds at which the breaker's rules fire. The defaults are loop-context's.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    pub stagnation_threshold: usize,
    pub frustration_threshold: usize,
    pub no_progress_threshold: usize,
    pub token_budget: Option<usize>,
    pub max_iterations: usize,
    /// The similarity, from 0 to 1, at which two errors or two actions count as the same.
    pub similarity_threshold: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            stagnation_threshold: 3,
            frustration_threshold: 3,
            no_progress_threshold: 5,
            token_budget: None,
            max_iterations: 10,
            similarity_threshold: 0.85,
        }
    }
}

/// A loop's record of its attempts, in loop-context's format.
#[derive(Debug, Deserialize)]
#[serde(expecting = "a ledger: an object with `goal` and `attempts`")]
pub struct Ledger {
    /// No rule reads the goal, but a ledger without one is invalid.
    #[serde(rename = "goal")]
    _goal: String,
    pub attempts: Vec<Attempt>,
}

/// One turn of the loop, with the four fields that the breaker reads.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(
    default,
    rename_all = "camelCase",
    expecting = "an attempt: an object with `action` and `outcome`"
)]
pub struct Attempt {
    /// What the agent tried.
    pub action: Option<String>,
    /// Should be `success`, `failure` or `noop`. Anything else is accepted, and is not a failure.
    pub outcome: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(serialize_with = "serialize_number_or_zero")]
    pub tokens_used: Option<f64>,
    /// The keys that no rule reads.
    #[serde(flatten, skip_serializing)]
    pub other_keys: BTreeMap<String, IgnoredAny>,
}

impl Attempt {
    /// Returns a key that resembles one which the attempt lacks, with the key that was meant.
    fn misspelt_key(&self) -> Option<(&str, &'static str)> {
        let mut lacking = Vec::new();
        for (key, is_given) in [
            ("action", self.action.is_some()),
            ("outcome", self.outcome.is_some()),
            ("error", self.error.is_some()),
            ("tokensUsed", self.tokens_used.is_some()),
        ] {
            if !is_given {
                lacking.push(key);
            }
        }
        self.other_keys
            .keys()
            .find_map(|key| Some((key.as_str(), closest(key, lacking.iter().copied())?)))
    }

    fn is_failure(&self) -> bool {
        self.outcome.as_deref() == Some("failure")
    }

    fn has_known_outcome(&self) -> bool {
        matches!(
            self.outcome.as_deref(),
            Some("success" | "failure" | "noop")
        )
    }

    /// Returns the text that the stagnation rule compares: the error, without the parts that vary.
    fn error_signature(&self) -> String {
        signature(self.error.as_deref().unwrap_or_default())
    }

    /// Returns the text that the frustration rule compares.
    fn action_text(&self) -> String {
        self.action.clone().unwrap_or_default()
    }
}

/// A reason for the breaker to stop a run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rule {
    /// The streak ends in too many errors that are alike.
    Stagnation,
    /// The streak ends in too many actions that are alike.
    Frustration,
    /// The streak is too long.
    NoProgress,
    /// The whole run has spent too many tokens.
    TokenBudget,
    /// The whole run has made too many attempts.
    MaxIterations,
}

impl Rule {
    /// Every rule, in the order in which the breaker tries them.
    pub const ALL: [Self; 5] = [
        Self::Stagnation,
        Self::Frustration,
        Self::NoProgress,
        Self::TokenBudget,
        Self::MaxIterations,
    ];

    /// Returns the name by which loop-context reports this rule.
    pub fn trigger(self) -> &'static str {
        match self {
            Self::Stagnation => "stagnation",
            Self::Frustration => "frustration",
            Self::NoProgress => "no-progress",
            Self::TokenBudget => "token-budget",
            Self::MaxIterations => "max-iterations",
        }
    }
}

/// The breaker's answer about one ledger. It serialises to loop-context's JSON, field for field.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    /// The number of attempts in the ledger.
    pub iterations: usize,
    #[serde(serialize_with = "serialize_number")]
    pub tokens_used: f64,
    /// Always the opposite of `escalate`.
    pub should_continue: bool,
    /// Whether the run must stop.
    pub escalate: bool,
    /// The rule that fired, or [`NO_TRIGGER`].
    pub trigger: &'static str,
    pub reason: String,
}

/// A ledger's attempts, with what the rules need to know about them.
struct Run<'a> {
    attempts: &'a [Attempt],
    /// The failures since the last attempt that was not one.
    streak: &'a [Attempt],
    tokens_used: f64,
}

impl<'a> Run<'a> {
    fn new(attempts: &'a [Attempt]) -> Self {
        let streak = attempts
            .rsplit(|attempt| !attempt.is_failure())
            .next()
            .unwrap_or_default();
        // This is not `sum`, which gives -0.0 when there is nothing to add.
        let tokens_used = attempts
            .iter()
            .filter_map(|attempt| attempt.tokens_used)
            .fold(0.0, |total, tokens| total + tokens);
        Self {
            attempts,
            streak,
            tokens_used,
        }
    }
}

impl Limits {
    /// Returns the count at which `rule` fires, or `None` for a token budget that is not set.
    pub fn threshold(&self, rule: Rule) -> Option<usize> {
        match rule {
            Rule::Stagnation => Some(self.stagnation_threshold),
            Rule::Frustration => Some(self.frustration_threshold),
            Rule::NoProgress => Some(self.no_progress_threshold),
            Rule::TokenBudget => self.token_budget,
            Rule::MaxIterations => Some(self.max_iterations),
        }
    }

    /// Decides whether to stop a run after these attempts. The first rule that fires is the trigger.
    pub fn decide(&self, attempts: &[Attempt]) -> Decision {
        let run = Run::new(attempts);
        let carry_on = Decision {
            iterations: attempts.len(),
            tokens_used: run.tokens_used,
            should_continue: true,
            escalate: false,
            trigger: NO_TRIGGER,
            reason: "within every limit".to_owned(),
        };

        for rule in Rule::ALL {
            if let Some(reason) = self.reason_to_stop(rule, &run) {
                return Decision {
                    should_continue: false,
                    escalate: true,
                    trigger: rule.trigger(),
                    reason,
                    ..carry_on
                };
            }
        }
        carry_on
    }

    /// Returns the last thing in the ledger that the rules would pass over although it is meant
    /// for them: an outcome that is unknown or missing, or a misspelt key.
    pub fn ledger_problem(attempts: &[Attempt]) -> Option<String> {
        for (index, attempt) in attempts.iter().enumerate().rev() {
            let number = index + 1;
            if let Some((key, meant)) = attempt.misspelt_key() {
                return Some(format!(
                    "attempt {number} has the key `{key}`; did you mean `{meant}`?"
                ));
            }
            if !attempt.has_known_outcome() {
                let outcome = match &attempt.outcome {
                    Some(word) => format!("the outcome `{word}`"),
                    None => "no `outcome`".to_owned(),
                };
                return Some(format!(
                    "attempt {number} has {outcome}; write `success`, `failure` or `noop`, spelled exactly so"
                ));
            }
        }
        None
    }

    /// Returns a warning if the ledger can never reach the token budget.
    pub fn ledger_warning(&self, attempts: &[Attempt]) -> Option<&'static str> {
        let lacks_token_counts =
            !attempts.is_empty() && attempts.iter().all(|attempt| attempt.tokens_used.is_none());
        if self.token_budget.is_some() && lacks_token_counts {
            return Some("no attempt has `tokensUsed`, so the token budget is never reached");
        }
        None
    }

    /// Returns why `rule` stops the run, or `None` if it does not.
    fn reason_to_stop(&self, rule: Rule, run: &Run) -> Option<String> {
        let threshold = self.threshold(rule)?;
        let reason = match rule {
            Rule::Stagnation
                if self.ends_alike(run.streak, threshold, Attempt::error_signature) =>
            {
                format!("the same error {} in a row", count(threshold, "time"))
            }
            Rule::Frustration if self.ends_alike(run.streak, threshold, Attempt::action_text) => {
                let times = count(threshold, "time");
                format!("the same action failed {times} in a row")
            }
            Rule::NoProgress if run.streak.len() >= threshold => {
                format!("{} in a row", count(run.streak.len(), "failure"))
            }
            Rule::TokenBudget if run.tokens_used >= threshold as f64 => {
                let spent = run.tokens_used;
                format!("{spent} tokens spent of a budget of {threshold}")
            }
            Rule::MaxIterations if run.attempts.len() >= threshold => {
                let attempts = count(run.attempts.len(), "attempt");
                format!("{attempts} made, and the limit is {threshold}")
            }
            _ => return None,
        };
        Some(reason)
    }

    /// Whether the streak has at least `length` attempts, and the text of each of the last `length`
    /// is similar to that of the very last.
    fn ends_alike(
        &self,
        streak: &[Attempt],
        length: usize,
        text_of: fn(&Attempt) -> String,
    ) -> bool {
        if streak.len() < length {
            return false;
        }
        let Some(last_text) = streak.last().map(text_of) else {
            return false;
        };
        streak
            .iter()
            .rev()
            .take(length)
            .all(|attempt| similarity(&text_of(attempt), &last_text) >= self.similarity_threshold)
    }
}

/// Writes a number as JavaScript does, so that a whole one is `3` and not `3.0`.
fn serialize_number<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    let whole = *value as i64;
    if whole as f64 == *value {
        serializer.serialize_i64(whole)
    } else {
        serializer.serialize_f64(*value)
    }
}

fn serialize_number_or_zero<S: Serializer>(
    value: &Option<f64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serialize_number(&value.unwrap_or_default(), serializer)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::values::whole_count;

    fn attempt(outcome: &str, tokens_used: Option<f64>) -> Attempt {
        Attempt {
            outcome: Some(outcome.to_owned()),
            tokens_used,
            ..Attempt::default()
        }
    }

    #[test]
    fn a_threshold_is_a_whole_number_from_one() {
        assert_eq!(
            [1.0, 3.0, 0.0, -2.0, 2.5].map(whole_count),
            [Some(1), Some(3), None, None, None]
        );
    }

    #[test]
    fn what_the_rules_would_pass_over_is_named() {
        let misspelt = [attempt("noop", Some(1.0)), attempt("Failure", None)];
        let problem = Limits::ledger_problem(&misspelt).unwrap();
        assert!(problem.starts_with("attempt 2 has the outcome `Failure`"));

        for (json, is_misspelt) in [
            (r#"{"outcome": "failure", "tokens_used": 5}"#, true),
            (r#"{"outcome": "failure", "Error": "no"}"#, true),
            (
                r#"{"outcome": "failure", "error": "no", "errors": 1}"#,
                false,
            ),
            (
                r#"{"outcome": "failure", "iteration": 1, "timestamp": "now", "repeated": 2}"#,
                false,
            ),
        ] {
            let attempts = [serde_json::from_str(json).unwrap()];
            assert_eq!(
                Limits::ledger_problem(&attempts).is_some(),
                is_misspelt,
                "{json}"
            );
        }
    }

    #[test]
    fn a_ledger_that_can_never_reach_the_budget_gets_a_warning() {
        let budgeted = Limits {
            token_budget: Some(9),
            ..Limits::default()
        };
        let uncounted = [attempt("failure", None)];
        assert!(budgeted.ledger_warning(&uncounted).is_some());
        assert!(budgeted.ledger_warning(&[]).is_none());
        assert!(Limits::default().ledger_warning(&uncounted).is_none());
    }
}
