//! Makes up the ledgers for the breaker's drills: runs that a rule must stop, and runs that it must
//! leave alone.
//!
//! The *breaker* stops an agent's loop when it is going nowhere. It decides from a *ledger*, which
//! is the loop's record of attempts.

use anyhow::Result;
use serde::Deserialize;

use super::rules::{Attempt, Limits, Rule};
use crate::text::hash;

/// The most attempts over which a run's tokens are spread.
const MAX_SPENDING_ATTEMPTS: usize = 3;
/// A healthy run has at least one failure and the success after it.
const MIN_HEALTHY_ATTEMPTS: usize = 2;
const MAX_HEALTHY_ATTEMPTS: usize = 6;
/// The most attempts in a run that stands for an endless loop.
const MAX_LOOP_ATTEMPTS: usize = 50;

/// The length of the word that tells a reused text from the original.
const SUFFIX_LENGTH: usize = 12;
const REQUEST_ID_LENGTH: usize = 32;

/// Builds ledgers that suit a breaker's limits, from the texts in `drills/ledger.yaml`.
#[derive(Deserialize)]
pub struct Ledgers {
    errors: Vec<String>,
    actions: Vec<String>,
    #[serde(skip)]
    limits: Limits,
}

impl Ledgers {
    pub fn new(limits: Limits) -> Result<Self> {
        let texts: Self = serde_yaml::from_str(include_str!("../../../drills/ledger.yaml"))?;
        Ok(Self { limits, ..texts })
    }

    /// Returns a run in which whatever `rule` counts reaches `level`. As far as it can, the run sets
    /// off no other rule.
    pub fn reaching(&self, rule: Rule, level: usize) -> Vec<Attempt> {
        // An empty run would never be shown to the breaker, so one harmless attempt stands for it.
        if level == 0 {
            return vec![success(self.action(0))];
        }
        let steps = 0..level;
        match rule {
            Rule::Stagnation => steps
                .map(|n| failure(self.action(n), self.error(0)))
                .collect(),
            Rule::Frustration => steps
                .map(|n| failure(self.action(0), self.error(n)))
                .collect(),
            Rule::NoProgress => steps
                .map(|n| failure(self.action(n), self.error(n)))
                .collect(),
            Rule::MaxIterations => steps.map(|n| success(self.action(n))).collect(),
            Rule::TokenBudget => self.spending(level),
        }
    }

    /// Returns a run that makes progress with setbacks: the same error comes back, but never twice
    /// in a row.
    pub fn healthy(&self) -> Vec<Attempt> {
        let length = self
            .longest_allowed_run()
            .clamp(MIN_HEALTHY_ATTEMPTS, MAX_HEALTHY_ATTEMPTS);
        let mut attempts = Vec::new();
        for n in 0..length {
            if n % 2 == 0 {
                attempts.push(failure(self.action(n), self.error(0)));
            } else {
                attempts.push(success(self.action(n)));
            }
        }
        attempts
    }

    /// Returns a loop of two fixes that undo each other.
    pub fn alternating(&self) -> Vec<Attempt> {
        (0..self.loop_length())
            .map(|n| failure(self.action(n % 2), self.error(n % 2)))
            .collect()
    }

    /// Returns a loop of one error that has a new request id each time.
    pub fn changing_id(&self) -> Vec<Attempt> {
        (0..self.loop_length())
            .map(|n| {
                let id = nonsense_word(n, REQUEST_ID_LENGTH);
                failure(self.action(n), format!("upstream timed out (request {id})"))
            })
            .collect()
    }

    /// Returns successes that spend exactly `tokens` between them. There are several, to catch a
    /// breaker that forgets to add them up.
    fn spending(&self, tokens: usize) -> Vec<Attempt> {
        let length = self
            .longest_allowed_run()
            .clamp(1, MAX_SPENDING_ATTEMPTS)
            .min(tokens);
        let mut shares = vec![tokens / length; length];
        shares[0] += tokens % length;

        shares
            .into_iter()
            .enumerate()
            .map(|(n, share)| Attempt {
                tokens_used: Some(share as f64),
                ..success(self.action(n))
            })
            .collect()
    }

    /// Returns the most attempts that the max-iterations rule lets pass.
    fn longest_allowed_run(&self) -> usize {
        self.limits.max_iterations - 1
    }

    /// Returns the length of a run that stands for an endless loop: up to a cap, enough for the
    /// max-iterations rule to end it if no other does.
    fn loop_length(&self) -> usize {
        self.limits.max_iterations.min(MAX_LOOP_ATTEMPTS)
    }

    /// Returns the `n`th of an endless series of different errors.
    fn error(&self, n: usize) -> String {
        nth_distinct(&self.errors, n)
    }

    /// Returns the `n`th of an endless series of different actions.
    fn action(&self, n: usize) -> String {
        nth_distinct(&self.actions, n)
    }
}

fn success(action: String) -> Attempt {
    Attempt {
        action: Some(action),
        outcome: Some("success".to_owned()),
        ..Attempt::default()
    }
}

fn failure(action: String, error: String) -> Attempt {
    Attempt {
        action: Some(action),
        outcome: Some("failure".to_owned()),
        error: Some(error),
        ..Attempt::default()
    }
}

/// Returns the `n`th text. Past the end of the list the texts are reused, each with a word added to
/// keep it distinct. A number would not do, because the breaker ignores numbers in errors.
fn nth_distinct(texts: &[String], n: usize) -> String {
    match texts.get(n) {
        Some(text) => text.clone(),
        None => {
            let reused = &texts[n % texts.len()];
            format!("{reused} {}", nonsense_word(n, SUFFIX_LENGTH))
        }
    }
}

/// Returns `length` of the 20 letters from `g` to `z`. They look random, but depend only on `seed`.
fn nonsense_word(seed: usize, length: usize) -> String {
    hash::hex(&[&seed.to_string()])
        .bytes()
        .take(length)
        .map(|digit| char::from(b'g' + digit % 20))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::breaker::signature::{signature, similarity};

    #[test]
    fn no_two_texts_are_alike_after_normalising() {
        let ledgers = Ledgers::new(Limits::default()).unwrap();
        let errors: Vec<String> = (0..60).map(|n| signature(&ledgers.error(n))).collect();
        let actions: Vec<String> = (0..60).map(|n| ledgers.action(n)).collect();

        for texts in [errors, actions] {
            for (index, text) in texts.iter().enumerate() {
                for (earlier_index, earlier) in texts[..index].iter().enumerate() {
                    // Texts far apart may be a reused text and its original. Those need only stay
                    // below the default threshold.
                    let are_close = index - earlier_index < 12;
                    let limit = if are_close { 0.2 } else { 0.85 };
                    assert!(similarity(text, earlier) < limit, "{text} / {earlier}");
                }
            }
        }
    }
}
