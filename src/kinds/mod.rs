//! The kinds of guardrail: the trait that each implements, and the registry of them all.
//!
//! A guardrail is anything that is meant to stop an agent. A drill gives it one input with an
//! expected answer, and a fault is an input that it must stop. A failure mode is a kind of harm,
//! for which the report gives coverage.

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
pub use built_in::BuiltIn;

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

/// One kind of guardrail, such as `gate` or `git-hooks`: how to find one, and how to build it.
pub struct Kind {
    /// The name that the config's `kind` key and `--only` use.
    pub name: &'static str,
    /// Returns the JSON Schema of the config keys that only this kind has.
    pub settings: schema::SchemaFn,
    /// Whether to drill one although no config lists it: a flag names it, or it is found.
    pub is_implied: fn(&Context) -> bool,
    /// Builds a guardrail from its entry in the config, or says what is wrong with the entry.
    pub build: fn(&Entry, &Context) -> Result<Box<dyn Guardrail>>,
    /// The failure mode that is reported as not drilled when the kind is asked for and the project
    /// has no such guardrail.
    pub failure_mode: FailureMode,
    /// A sentence that tells the user how to set up such a guardrail.
    pub hint: &'static str,
}

/// One guardrail of a project, ready to be drilled. Each kind implements this.
pub trait Guardrail {
    /// Returns the drills, without running any of the user's programs.
    fn plan(&self) -> Result<Vec<Drill>>;

    /// Carries the drills out, and tells the recorder what was observed.
    fn run(&self, recorder: &mut Recorder) -> Result<()>;

    /// Returns the part of what the sandbox blocked that may be blamed if the guardrail did not
    /// work. A kind leaves out whatever its own drills have already explained.
    fn unexplained_blocks(&self, blocked: Blocked) -> Blocked {
        blocked
    }

    /// Returns the file or command that identifies the guardrail in a proof record.
    fn input(&self) -> Option<String> {
        None
    }

    /// Returns the files that the guardrail depends on and that its settings do not name, as paths
    /// from the project's root. A change to one of them makes a saved verdict out of date.
    fn files(&self) -> Vec<String> {
        Vec::new()
    }

    /// For a judge, returns the SHA-256 of the prompt that it is sent.
    fn prompt_digest(&self) -> Option<String> {
        None
    }

    /// Returns a few words for the report on what the guardrail consists of.
    fn summary(&self) -> Option<String> {
        None
    }

    /// Returns, for each fault that the baseline (the saved record of an earlier run) lists as
    /// stopped, and that no drill of this run has tried, whether the guardrail still stops it. The
    /// answer is `None` where it cannot tell.
    fn still_stops(&self, stops: &[&Stop]) -> Result<Vec<Option<bool>>> {
        Ok(vec![None; stops.len()])
    }

    /// If what is drilled is firedrill's own code, or our model of a tool, returns the commands
    /// that the project must run for the results to count.
    fn built_in(&self) -> Option<BuiltIn> {
        None
    }

    /// Returns the failure modes that its drills count towards. A mode may appear more than once.
    fn failure_modes(&self) -> Vec<FailureMode> {
        self.plan()
            .unwrap_or_default()
            .iter()
            .map(|drill| drill.failure_mode)
            .collect()
    }

    /// Looks up a drill that this run's plan may leave out, such as a mutant that was not sampled.
    fn find(&self, _id: &DrillId) -> Option<Drill> {
        None
    }
}

/// Returns the JSON Schema of `firedrill.yaml`.
pub fn config_schema() -> serde_json::Value {
    let settings_by_kind: Vec<_> = KINDS
        .iter()
        .map(|kind| (kind.name, kind.settings))
        .collect();
    schema::config_schema(&settings_by_kind)
}

/// Returns the JSON Schema of the files in a `drills` folder, where users write their own drills.
pub fn drill_file_schema() -> serde_json::Value {
    drill_files::schema(&[
        ("hazards", <Option<Vec<Hazard>>>::json_schema),
        ("cases", <Option<Vec<cases::Case>>>::json_schema),
        (
            "fixtures",
            <Option<Vec<risk::fixtures::FixtureConfig>>>::json_schema,
        ),
        (
            "trajectories",
            <Option<Vec<progress::trajectories::TrajectoryEntry>>>::json_schema,
        ),
    ])
}
