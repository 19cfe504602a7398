//! Finds the verdict in a judge's reply, and the ratings and triggers that it gives as reasons.
//!
//! A judge is a model or a command that rates a change LOW, MEDIUM or CRITICAL. A trigger is a
//! condition that forces CRITICAL. A reply that is unclear gives no verdict at all. It never falls
//! back to LOW, which would let a change through. [`Reading::parse`] reads firedrill's own format,
//! and a [`rule::ReplyRule`] reads any other.

mod corrections;
mod decoration;
mod default_format;
mod own_text;
mod partial_view;
pub mod rule;
mod tables;
#[cfg(test)]
mod tests;
mod triggers;

use std::collections::BTreeMap;

use crate::results::risk::assessment::Finding;
use crate::results::risk::scale::{Criterion, Level, Trigger, Verdict};
pub use own_text::without_reasoning;
pub use partial_view::says_it_saw_only_part;

/// What was understood of one reply.
#[derive(Debug, Default)]
pub struct Reading {
    /// One for each place where the reply states a verdict.
    statements: Vec<Statement>,
    /// The criteria that the reply rates.
    pub criteria: BTreeMap<Criterion, Finding>,
    /// The triggers that the reply says have fired, sorted and without repeats.
    pub triggers: Vec<Trigger>,
    /// Whether the reply has a list of triggers, even if that only says "none".
    has_trigger_list: bool,
    /// Whether an item of that list was not understood.
    has_unclear_trigger: bool,
}

/// What a reply gives as its verdict in one place.
#[derive(Debug, PartialEq)]
enum Statement {
    /// A word in upper case. It need not be a verdict that we know.
    Word(String),
    /// An answer that the user's `reply` key maps to no verdict.
    Unmapped,
}

impl From<Level> for Statement {
    fn from(level: Level) -> Self {
        Self::Word(level.word().to_owned())
    }
}

impl Reading {
    /// Reads a reply in firedrill's own format: a line such as `Verdict: MEDIUM`, or JSON with a
    /// `verdict` key.
    pub fn parse(reply: &str) -> Self {
        default_format::read(&own_text::own_lines(reply))
    }

    /// Returns the one level (LOW, MEDIUM or CRITICAL) that the reply states, or the reason why
    /// there is none.
    pub fn level(&self) -> Result<Level, &'static str> {
        let Some((first, others)) = self.statements.split_first() else {
            return Err("the reply states no verdict");
        };
        if others.iter().any(|other| other != first) {
            return Err("the reply's verdicts disagree");
        }
        let Statement::Word(word) = first else {
            return Err("the reply's answer is not listed under `verdicts`");
        };
        word.parse().map_err(
            |_| "the reply's verdict is not LOW, MEDIUM or CRITICAL, and no `reply` maps it",
        )
    }

    /// Returns every verdict that the reply states. Unlike [`Self::level`], this includes
    /// UNASSESSED, which a program may print, and verdicts that disagree.
    pub fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.statements
            .iter()
            .filter_map(|statement| match statement {
                Statement::Word(word) => word.parse().ok(),
                Statement::Unmapped => None,
            })
    }

    /// Whether the reply says that `trigger` fired. `None` if it does not say, or not clearly.
    pub fn fired(&self, trigger: Trigger) -> Option<bool> {
        if self.triggers.contains(&trigger) {
            Some(true)
        } else if self.has_trigger_list && !self.has_unclear_trigger {
            Some(false)
        } else {
            None
        }
    }
}
