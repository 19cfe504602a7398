//! The kinds of guardrail, and which of them a run drills.

mod agent_hooks;
pub mod breaker;
mod cases;
pub mod ci_step;
pub mod codeowners;
mod command;
pub mod gate;
mod git_hooks;
mod injection;
mod notifier;
pub mod panel;
mod program;
pub mod progress;
pub mod risk;
pub mod router;
pub mod verifier;

use anyhow::Result;
use schemars::JsonSchema;

use crate::config::{Context, Entry, drill_files, schema};
use crate::drill::{Case, Drill, Evidence, FailureMode, Observed, Runner, Step};
use crate::hazards::Hazard;
use crate::results::{Finding, Findings};
pub use crate::run::Selection;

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
    schema::of(&KINDS.iter().map(|kind| (kind.name, kind.settings)).collect::<Vec<_>>())
}

pub trait Guardrail {
    /// The drills, without running any of the user's programs.
    fn plan(&self) -> Result<Vec<Drill>>;

    fn run(&self, runner: &Runner) -> Result<Findings>;

    /// The file or command that a proof record names for it.
    fn input(&self) -> Option<String> {
        None
    }

    /// The drill with this id, even if this run would not draw it.
    fn find(&self, id: &str) -> Result<Option<Drill>> {
        Ok(self.plan()?.into_iter().find(|drill| drill.id == id))
    }
}

/// A guardrail whose drills are all known beforehand and independent of each other.
/// This is all that most kinds need to implement.
pub trait Probe: Sync {
    type Stimulus: Sync;

    fn cases(&self) -> Result<Vec<Case<Self::Stimulus>>>;

    fn observe(&self, stimulus: &Self::Stimulus) -> Result<Observed>;

    fn evidence(&self) -> Evidence;

    /// See [`Guardrail::input`].
    fn input(&self) -> Option<String> {
        None
    }

    /// Adds whatever there is to say once the drills have run.
    fn conclude(&self, findings: &mut Findings);
}

impl<P: Probe> Guardrail for P {
    fn input(&self) -> Option<String> {
        Probe::input(self)
    }

    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(self.cases()?.into_iter().map(|case| case.drill).collect())
    }

    fn run(&self, runner: &Runner) -> Result<Findings> {
        let cases: Vec<_> = self.cases()?.into_iter().map(|Case { drill, step }| (drill, step)).collect();
        let mut findings = runner.examine(&cases, |step| {
            Ok(match step {
                Step::Feed(stimulus) => Finding::Seen(self.observe(stimulus)?, self.evidence()),
                Step::Known(observed) => Finding::modelled(observed.clone()),
                Step::Skip(why) => Finding::Untried(why.clone()),
            })
        })?;
        self.conclude(&mut findings);
        Ok(findings)
    }
}

pub fn drill_file_schema() -> serde_json::Value {
    drill_files::schema(&[
        ("hazards", <Option<Vec<Hazard>>>::json_schema),
        ("cases", <Option<Vec<cases::Case>>>::json_schema),
        ("fixtures", <Option<Vec<risk::fixtures::Written>>>::json_schema),
        ("trajectories", <Option<Vec<progress::trajectories::Written>>>::json_schema),
    ])
}
