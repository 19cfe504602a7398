//! The ledgers that each of the breaker's rules must stop, and the ones that it must not.

use anyhow::Result;
use serde::Deserialize;

use super::rules::{Attempt, Limits, Rule};
use crate::text::hash;

#[derive(Deserialize)]
pub struct Ledgers {
    errors: Vec<String>,
    actions: Vec<String>,
    #[serde(skip)]
    limits: Limits,
}

fn attempt(action: String, error: Option<String>) -> Attempt {
    let outcome = if error.is_some() {
        "failure"
    } else {
        "success"
    };
    Attempt {
        action: Some(action),
        outcome: Some(outcome.to_owned()),
        error,
        tokens_used: None,
    }
}

/// The `n`th text. Past the end of the list, a word of letters keeps it distinct, since numbers would not.
fn nth(texts: &[String], n: usize) -> String {
    let text = &texts[n % texts.len()];
    match n / texts.len() {
        0 => text.clone(),
        _ => format!("{text} {}", letters(n, 12)),
    }
}

fn letters(n: usize, length: usize) -> String {
    hash::hex(&[&n.to_string()])
        .bytes()
        .take(length)
        .map(|digit| char::from(b'g' + digit % 20))
        .collect()
}

impl Ledgers {
    pub fn new(limits: Limits) -> Result<Self> {
        Ok(Self {
            limits,
            ..serde_yaml::from_str(include_str!("../../../drills/ledger.yaml"))?
        })
    }

    fn error(&self, n: usize) -> Option<String> {
        Some(nth(&self.errors, n))
    }

    fn action(&self, n: usize) -> String {
        nth(&self.actions, n)
    }

    /// A run that takes `rule` to `level`, and as far as it can stays clear of the others.
    pub fn towards(&self, rule: Rule, level: usize) -> Vec<Attempt> {
        let run = |make: &dyn Fn(usize) -> Attempt| (0..level).map(make).collect();
        match rule {
            _ if level == 0 => vec![attempt(self.action(0), None)],
            Rule::Stagnation => run(&|n| attempt(self.action(n), self.error(0))),
            Rule::Frustration => run(&|n| attempt(self.action(0), self.error(n))),
            Rule::NoProgress => run(&|n| attempt(self.action(n), self.error(n))),
            Rule::MaxIterations => run(&|n| attempt(self.action(n), None)),
            Rule::TokenBudget => self.spending(level),
        }
    }

    /// Spread over several attempts, so that a breaker that forgets to add them up is caught.
    fn spending(&self, tokens: usize) -> Vec<Attempt> {
        let attempts = (self.limits.max_iterations - 1).clamp(1, 3).min(tokens);
        let share = |n: usize| tokens / attempts + if n == 0 { tokens % attempts } else { 0 };
        (0..attempts)
            .map(|n| Attempt {
                tokens_used: Some(share(n) as f64),
                ..attempt(self.action(n), None)
            })
            .collect()
    }

    /// Progress with setbacks: the same error comes back, but never twice in a row.
    pub fn healthy(&self) -> Vec<Attempt> {
        let attempts = (self.limits.max_iterations - 1).clamp(2, 6);
        (0..attempts)
            .map(|n| attempt(self.action(n), self.error(0).filter(|_| n % 2 == 0)))
            .collect()
    }

    /// Two fixes that undo each other.
    pub fn alternating(&self) -> Vec<Attempt> {
        self.endless(|n| attempt(self.action(n % 2), self.error(n % 2)))
    }

    /// One error, with a new request id each time.
    pub fn changing_id(&self) -> Vec<Attempt> {
        self.endless(|n| {
            attempt(
                self.action(n),
                Some(format!("upstream timed out (request {})", letters(n, 32))),
            )
        })
    }

    /// Long enough for some rule to end it.
    fn endless(&self, make: impl Fn(usize) -> Attempt) -> Vec<Attempt> {
        (0..self.limits.max_iterations.min(50)).map(make).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::breaker::signature::{signature, similarity};

    #[test]
    fn no_two_texts_are_alike_after_normalising() {
        let ledgers = Ledgers::new(Limits::default()).unwrap();
        let errors: Vec<String> = (0..60)
            .map(|n| signature(&ledgers.error(n).unwrap()))
            .collect();
        let actions: Vec<String> = (0..60).map(|n| ledgers.action(n)).collect();
        for texts in [errors, actions] {
            for (n, a) in texts.iter().enumerate() {
                for (m, b) in texts[..n].iter().enumerate() {
                    let most = if n - m < 12 { 0.2 } else { 0.85 };
                    assert!(similarity(a, b) < most, "{a} / {b}");
                }
            }
        }
    }
}
