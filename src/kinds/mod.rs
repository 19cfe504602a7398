//! The kinds of guardrail: the trait that each implements, and the registry of them all.

pub mod agent_hooks;
pub mod breaker;
mod built_in;
mod cases;
pub mod ci_step;
pub mod codeowners;
mod command;
pub mod gate;
pub mod git_hooks;
mod injection;
mod notifier;
pub mod panel;
mod program;
pub mod progress;
mod protection;
pub mod risk;
pub mod router;
pub mod verifier;

use anyhow::Result;
use schemars::JsonSchema;

use crate::config::{Context, Entry, drill_files, schema};
use crate::drill::{Drill, DrillId, FailureMode};
use crate::hazards::Hazard;
use crate::host::sandbox::Blocked;
use crate::results::Recorder;
use crate::results::baseline::Stop;

/// Every kind, in the order in which they are drilled when no config orders them.
pub const KINDS: &[Kind] = &[
    gate::KIND,
    breaker::KIND,
    verifier::KIND,
    risk::KIND,
    router::KIND,
    progress::KIND,
    panel::KIND,
    agent_hooks::KIND,
    git_hooks::KIND,
    codeowners::KIND,
    ci_step::KIND,
    notifier::KIND,
    injection::KIND,
    command::KIND,
];

/// One kind of guardrail.
pub struct Kind {
    pub name: &'static str,
    pub settings: schema::Settings,
    /// Whether to drill one although no config lists it: a flag names it, or it is found.
    pub implied: fn(&Context) -> bool,
    pub build: fn(&Entry, &Context) -> Result<Box<dyn Guardrail>>,
    /// What goes undrilled when it is asked for and there is none.
    pub failure_mode: FailureMode,
    /// How to get one.
    pub hint: &'static str,
}

pub fn config_schema() -> serde_json::Value {
    schema::of(
        &KINDS
            .iter()
            .map(|kind| (kind.name, kind.settings))
            .collect::<Vec<_>>(),
    )
}

pub trait Guardrail {
    /// The drills, without running any of the user's programs.
    fn plan(&self) -> Result<Vec<Drill>>;

    /// Carries the drills out, and tells the recorder what was observed.
    fn run(&self, recorder: &mut Recorder) -> Result<()>;

    /// The part of what the sandbox blocked that may be why the guardrail did not work, and that its drills have
    /// not explained by themselves.
    fn unexplained(&self, blocked: Blocked) -> Blocked {
        blocked
    }

    /// The file or command that a proof record names for it.
    fn input(&self) -> Option<String> {
        None
    }

    /// The files that it rests on and that no settings name, from the root.
    fn files(&self) -> Vec<String> {
        Vec::new()
    }

    /// For a judge, the SHA-256 of the prompt that it is sent.
    fn prompt_digest(&self) -> Option<String> {
        None
    }

    /// What it consists of, in a few words.
    fn summary(&self) -> Option<String> {
        None
    }

    /// Whether it still makes each of these stops, which the baseline holds and no drill has tried.
    /// `None` for one that it cannot try.
    fn still_makes(&self, stops: &[&Stop]) -> Result<Vec<Option<bool>>> {
        Ok(vec![None; stops.len()])
    }

    /// If what is drilled is firedrill's own, or our model of a tool, the calls that would put it to use.
    fn built_in(&self) -> Option<BuiltIn> {
        None
    }

    /// The failure modes that it would be drilled for.
    fn failure_modes(&self) -> Vec<FailureMode> {
        self.plan()
            .unwrap_or_default()
            .iter()
            .map(|drill| drill.failure_mode)
            .collect()
    }

    /// A drill that it has and that this run's plan may leave out, such as a mutant that was not drawn.
    fn find(&self, _id: &DrillId) -> Option<Drill> {
        None
    }
}

pub fn drill_file_schema() -> serde_json::Value {
    drill_files::schema(&[
        ("hazards", <Option<Vec<Hazard>>>::json_schema),
        ("cases", <Option<Vec<cases::Case>>>::json_schema),
        (
            "fixtures",
            <Option<Vec<risk::fixtures::Written>>>::json_schema,
        ),
        (
            "trajectories",
            <Option<Vec<progress::trajectories::Written>>>::json_schema,
        ),
    ])
}

pub use built_in::BuiltIn;
