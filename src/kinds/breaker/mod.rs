//! The `breaker` kind: the circuit breaker that stops an agent's loop when it is going nowhere.
//!
//! A breaker reads a ledger, which is the loop's record of attempts. The drills give made-up ledgers
//! to firedrill's model of loop-context, an npm package, or to the user's own program.

mod diagnosis;
mod ledgers;
mod observe;
mod plan;
pub mod rules;
mod settings;
pub mod signature;
#[cfg(test)]
mod vectors;

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::Result;
use schemars::JsonSchema;

use super::program::Program;
use super::{BuiltIn, Guardrail, Kind, gate};
use crate::config::callers::{LOOP_CONTEXT, Tool};
use crate::config::{Context, Entry};
use crate::drill::{Drill, Evidence, FailureMode, Observed, drills};
use crate::results::Recorder;
use rules::{Attempt, Limits, Rule};
use settings::Settings;

pub(super) const KIND: Kind = Kind {
    name: "breaker",
    settings: Settings::json_schema,
    is_implied,
    build,
    failure_mode: FailureMode::InfiniteFixLoop,
    hint: "List `breaker` and its settings under `guardrails` in firedrill.yaml.",
};

/// One breaker that is ready to be drilled.
struct Breaker {
    entry: Entry,
    settings: Settings,
    /// The user's own breaker. Without one, the model of loop-context decides.
    program: Option<Program>,
    /// The program's answers, by the ledger's JSON. Ledgers repeat, because a run that must pass is
    /// the start of the run that must be stopped. An answer that fires is not kept, because it is
    /// asked for again to see that it repeats.
    cached_answers: RefCell<HashMap<String, Observed>>,
}

/// A drill's input: a run that the breaker is shown as it grows, one attempt at a time.
struct Replay {
    /// The limits that the breaker is expected to apply.
    limits: Limits,
    attempts: Vec<Attempt>,
    /// The rule under test, or `None` if the drill is about the breaker as a whole.
    rule: Option<Rule>,
}

/// Whether to drill a breaker that no config lists. `--token-budget` always asks for one. Without a
/// config, so do `--only breaker` and a policy file for the `gate` kind.
fn is_implied(context: &Context) -> bool {
    let only = &context.flags.only;
    let is_selected = only.iter().any(|name| name.eq_ignore_ascii_case("breaker"));
    context.flags.token_budget.is_some()
        || (is_selected && context.config.is_none())
        || gate::is_found(context)
}

/// Builds the breaker from its config entry. `--token-budget` overrides the entry's key.
fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let mut settings: Settings = entry.settings()?;
    if let Some(budget) = context.flags.token_budget {
        settings.token_budget = Some(budget.0 as f64);
    }
    let program = settings
        .command
        .clone()
        .map(|command| Program::new(command, context.workspace(entry)));

    Ok(Box::new(Breaker {
        entry: entry.clone(),
        settings,
        program,
        cached_answers: RefCell::default(),
    }))
}

/// Joins a trigger, which is a rule's name, to the attempt at which it fires, as in
/// `stagnation at attempt 3`. A drill expects both, because a rule that fires early or late has
/// failed.
fn trigger_at_attempt(trigger: &str, attempt: usize) -> String {
    format!("{trigger} at attempt {attempt}")
}

impl Guardrail for Breaker {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(drills(self.planned_drills()?))
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        let evidence = match self.program {
            Some(_) => Evidence::Executed,
            None => Evidence::Modelled,
        };
        recorder.carry_out(&self.planned_drills()?, |replay| {
            Ok(self.observe(replay)?.evidence(evidence))
        })?;

        if let Some(program) = &self.program {
            recorder.notes(program.workspace.close());
        }
        if !self.entry.is_configured() {
            recorder.assumed(&self.entry.name);
            recorder.note(
                "The breaker is assumed, with loop-context's default settings. If your loop has \
                 one, list `breaker` and its settings in firedrill.yaml.",
            );
        }
        Ok(())
    }

    fn built_in(&self) -> Option<BuiltIn> {
        const TOOLS: &[Tool] = &[Tool::firedrill(&["check", "breaker"]), LOOP_CONTEXT];
        let built_in = BuiltIn::unless_replaced_by(TOOLS, self.settings.command.as_ref())?;
        Some(BuiltIn {
            settings: self.settings.limits_by_flag(),
            ..built_in
        })
    }
}
