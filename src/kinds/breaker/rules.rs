//! The circuit breaker's decision, as loop-context 1.5.0 makes it.

use serde::{Deserialize, Serialize, Serializer};

use super::signature::{signature, similarity};
use crate::text::spelling::count;

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    pub stagnation_threshold: usize,
    pub frustration_threshold: usize,
    pub no_progress_threshold: usize,
    pub token_budget: Option<usize>,
    pub max_iterations: usize,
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

#[derive(Debug, Deserialize)]
#[serde(expecting = "a ledger: an object with `goal` and `attempts`")]
pub struct Ledger {
    #[serde(rename = "goal")]
    _goal: String,
    pub attempts: Vec<Attempt>,
}

/// The four fields of an attempt that the breaker reads.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(
    default,
    rename_all = "camelCase",
    expecting = "an attempt: an object with `action` and `outcome`"
)]
pub struct Attempt {
    pub action: Option<String>,
    pub outcome: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(serialize_with = "optional_number")]
    pub tokens_used: Option<f64>,
}

impl Attempt {
    pub fn failed(&self) -> bool {
        self.outcome.as_deref() == Some("failure")
    }
}

/// The breaker's rules, in the order in which they are tried.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rule {
    Stagnation,
    Frustration,
    NoProgress,
    TokenBudget,
    MaxIterations,
}

impl Rule {
    pub const ALL: [Self; 5] = [
        Self::Stagnation,
        Self::Frustration,
        Self::NoProgress,
        Self::TokenBudget,
        Self::MaxIterations,
    ];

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

/// loop-context's JSON, field for field.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    pub iterations: usize,
    #[serde(serialize_with = "number")]
    pub tokens_used: f64,
    pub should_continue: bool,
    pub escalate: bool,
    pub trigger: &'static str,
    pub reason: String,
}

impl Limits {
    /// The count at which `rule` fires; `None` for a token budget that is not set.
    pub fn threshold(&self, rule: Rule) -> Option<usize> {
        match rule {
            Rule::Stagnation => Some(self.stagnation_threshold),
            Rule::Frustration => Some(self.frustration_threshold),
            Rule::NoProgress => Some(self.no_progress_threshold),
            Rule::TokenBudget => self.token_budget,
            Rule::MaxIterations => Some(self.max_iterations),
        }
    }

    pub fn decide(&self, attempts: &[Attempt]) -> Decision {
        let tokens_used = attempts
            .iter()
            .filter_map(|attempt| attempt.tokens_used)
            .fold(0.0, |sum, n| sum + n);
        let streak = attempts
            .rsplit(|attempt| !attempt.failed())
            .next()
            .unwrap_or_default();
        let error = |attempt: &Attempt| signature(attempt.error.as_deref().unwrap_or_default());
        let action = |attempt: &Attempt| attempt.action.clone().unwrap_or_default();
        let fired = Rule::ALL.into_iter().find_map(|rule| {
            let n = self.threshold(rule)?;
            let reason = match rule {
                Rule::Stagnation if self.repeats(streak, n, error) => {
                    format!("the same error {} in a row", count(n, "time"))
                }
                Rule::Frustration if self.repeats(streak, n, action) => {
                    format!("the same action failed {} in a row", count(n, "time"))
                }
                Rule::NoProgress if streak.len() >= n => {
                    format!("{} in a row", count(streak.len(), "failure"))
                }
                Rule::TokenBudget if tokens_used >= n as f64 => {
                    format!("{tokens_used} tokens spent of a budget of {n}")
                }
                Rule::MaxIterations if attempts.len() >= n => {
                    format!(
                        "{} made, and the limit is {n}",
                        count(attempts.len(), "attempt")
                    )
                }
                _ => return None,
            };
            Some((rule.trigger(), reason))
        });
        let escalate = fired.is_some();
        let (trigger, reason) = fired.unwrap_or(("ok", "within every limit".to_owned()));
        Decision {
            iterations: attempts.len(),
            tokens_used,
            should_continue: !escalate,
            escalate,
            trigger,
            reason,
        }
    }

    /// What in a ledger silently keeps a rule from ever firing.
    pub fn doubts(&self, attempts: &[Attempt]) -> Vec<String> {
        let is_known = |attempt: &Attempt| {
            matches!(
                attempt.outcome.as_deref(),
                Some("success" | "failure" | "noop")
            )
        };
        let outcome = attempts.iter().rposition(|attempt| !is_known(attempt)).map(|at| {
            let typed =
                attempts[at].outcome.as_ref().map_or("no `outcome`".to_owned(), |word| format!("the outcome `{word}`"));
            format!(
                "attempt {} has {typed}, so it is no failure: loop-context counts only `failure`, spelled exactly so",
                at + 1
            )
        });
        let is_uncounted =
            !attempts.is_empty() && attempts.iter().all(|attempt| attempt.tokens_used.is_none());
        let budget = self.token_budget.filter(|_| is_uncounted);
        let budget = budget.map(|_| {
            "no attempt has `tokensUsed`, so the token budget is never reached".to_owned()
        });
        outcome.into_iter().chain(budget).collect()
    }

    /// Whether each of the streak's last `n` texts is alike to the very last.
    fn repeats(&self, streak: &[Attempt], n: usize, text: impl Fn(&Attempt) -> String) -> bool {
        let Some(last) = streak.last().filter(|_| streak.len() >= n).map(&text) else {
            return false;
        };
        streak
            .iter()
            .rev()
            .take(n)
            .all(|attempt| similarity(&text(attempt), &last) >= self.similarity_threshold)
    }
}

/// Writes a whole number without a fraction, as JavaScript does.
fn number<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    let whole = *value as i64;
    if whole as f64 == *value {
        serializer.serialize_i64(whole)
    } else {
        serializer.serialize_f64(*value)
    }
}

fn optional_number<S: Serializer>(value: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    number(&value.unwrap_or_default(), serializer)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::values::whole_count;

    #[test]
    fn a_threshold_is_a_whole_number_from_one() {
        assert_eq!(
            [1.0, 3.0, 0.0, -2.0, 2.5].map(whole_count),
            [Some(1), Some(3), None, None, None]
        );
    }

    #[test]
    fn a_ledger_that_can_never_trip_a_rule_is_doubted() {
        let attempt = |outcome: &str, tokens_used| Attempt {
            outcome: Some(outcome.to_owned()),
            tokens_used,
            ..Attempt::default()
        };
        let budgeted = Limits {
            token_budget: Some(9),
            ..Limits::default()
        };
        assert!(
            budgeted
                .doubts(&[attempt("noop", Some(1.0)), attempt("Failure", None)])
                .concat()
                .starts_with("attempt 2 has the outcome `Failure`")
        );
        assert!(
            budgeted
                .doubts(&[attempt("failure", None)])
                .concat()
                .contains("budget is never reached")
        );
        assert!(
            budgeted.doubts(&[]).is_empty()
                && Limits::default()
                    .doubts(&[attempt("success", None)])
                    .is_empty()
        );
    }
}
