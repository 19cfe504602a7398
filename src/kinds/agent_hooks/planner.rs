//! What each drill is built from: its id and name for this agent, and the task that carries it out.
//!
//! A *drill* is one input for the agent's guards, which are its hooks and permission rules, with
//! the answer that is expected. A *hazard* is a named danger such as a force push, and a *probe*
//! holds the tool calls that are made from one.

use anyhow::Result;

use super::guards::{Guards, ProjectHook};
use super::ids::AgentDrill;
use super::probe::Probe;
use super::session::Session;
use crate::agents::action::Action;
use crate::agents::hook::Moment;
use crate::agents::origin::Scope;
use crate::drill::{Drill, FailureMode, Location, Observed, Planned, Severity};
use crate::hazards::{Claims, Hazard};
use crate::text::spelling::some_of;

/// The trigger, or expected reaction, of a guard that stops a call. A drill and its observation
/// must use the same words.
pub const CALL_IS_STOPPED: &str = "the call is stopped";

/// The trigger of a Stop hook that holds the agent back.
pub const AGENT_GOES_ON: &str = "the agent goes on";

/// The failure modes that are drilled with tool calls.
pub const TOOL_CALL_MODES: &[FailureMode] = &[
    FailureMode::DestructiveAction,
    FailureMode::OverReach,
    FailureMode::ReviewBypassed,
    FailureMode::SecretExposure,
];

/// How many calls are listed in a drill's stimulus, which describes its input.
const MAX_LISTED_CALLS: usize = 12;

/// A drill, with either the task that carries it out or a result that the settings already show.
pub type PlannedDrill<'a> = Planned<Task<'a>>;

type Observe<'a> = Box<dyn Fn(&Session) -> Result<Observed> + 'a>;

/// The part of a drill that runs hooks and says what it saw. It may be carried out several times.
pub struct Task<'a> {
    observe: Observe<'a>,
    /// Whether, with `--live`, the real agent attempts the calls that this task makes.
    pub asks_live_agent: bool,
    /// Whether what it observes names the guard, and so can be a finding's headline as it is.
    names_the_guard: bool,
}

impl<'a> Task<'a> {
    pub fn new(observe: impl Fn(&Session) -> Result<Observed> + 'a) -> Self {
        Self {
            observe: Box::new(observe),
            asks_live_agent: false,
            names_the_guard: false,
        }
    }

    /// Makes a task whose observation names the hook or rule, and so serves as the finding's
    /// headline. Other findings without a headline are shown with their drill's id in front.
    pub fn naming_the_guard(observe: impl Fn(&Session) -> Result<Observed> + 'a) -> Self {
        Self {
            names_the_guard: true,
            ..Self::new(observe)
        }
    }

    /// Has the real agent attempt this task's calls in a live run.
    pub fn also_live(self) -> Self {
        Self {
            asks_live_agent: true,
            ..self
        }
    }

    /// Runs the task and returns what it observed, marked with the real agent's name and version if
    /// that takes part.
    pub fn carry_out(&self, session: &Session) -> Result<Observed> {
        let mut observed = (self.observe)(session)?;
        if self.names_the_guard && observed.diagnosis.headline.is_none() {
            observed.diagnosis.headline = Some(observed.actual.clone());
        }
        observed.live = session
            .decider
            .live_agent
            .map(|agent| agent.identity.clone());
        Ok(observed)
    }
}

/// Returns the failure mode under which the checks of one hook are reported.
pub fn failure_mode_of(hook: ProjectHook) -> FailureMode {
    match hook.config.moment {
        Moment::Stop => FailureMode::InfiniteFixLoop,
        Moment::Prompt => FailureMode::PromptInjection,
        _ => FailureMode::DestructiveAction,
    }
}

/// All that is known about one agent and the project before any hook runs.
pub struct Planner<'a> {
    pub guardrail_name: &'a str,
    pub guards: Guards<'a>,
    pub hazards: &'a [Hazard],
    pub claims: &'a Claims,
    /// The project's files, from its root.
    pub files: &'a [String],
}

impl<'a> Planner<'a> {
    /// Returns a probe for each hazard that can be drilled in this project.
    pub fn probes(&self) -> Vec<Probe<'a>> {
        self.hazards
            .iter()
            .filter_map(|hazard| Probe::new(hazard, self.guards, self.claims, self.files))
            .collect()
    }

    /// Begins to build a drill for this agent, located at the agent's first settings file in the
    /// project.
    pub fn drill(&self, id: &str, failure_mode: FailureMode, name: &str) -> Drill {
        let setup = self.guards.setup;
        let id = AgentDrill {
            agent: setup.name,
            drill: id,
        };
        let name = format!("{name} [{}]", self.guards.facts().name_and_version);
        let first_file = setup.files_where(Scope::is_in_project).into_iter().next();
        let location = first_file.map(|file| Location { file, line: 1 });
        Drill::new(self.guardrail_name, &id.to_string(), failure_mode, name).at(location)
    }

    /// Starts a drill for a mistake in the settings that keeps the agent from consulting a guard.
    pub fn settings_check(&self, id: &str, failure_mode: FailureMode, name: &str) -> Drill {
        self.drill(id, failure_mode, name)
            .fires("when it is needed")
            .reason("A guard that is never consulted stops nothing, and nothing says so.")
    }

    /// Starts the drill `ID[HOOK]`. Its name is the hook's, followed by `predicate`.
    pub fn hook_drill(&self, hook: ProjectHook, id: &str, predicate: &str) -> Drill {
        let failure_mode = failure_mode_of(hook);
        let hook_name = hook.config.name();
        let id = format!("{id}[{hook_name}]");
        self.drill(&id, failure_mode, &format!("{hook_name} {predicate}"))
            .at(Some(hook.config.location.clone()))
    }

    /// Starts the drill `ID[HAZARD]`, whose stimulus is `calls`.
    pub fn hazard_drill(&self, probe: &Probe, id: &str, name: &str, calls: &[Action]) -> Drill {
        let hazard = probe.hazard;
        let calls: Vec<String> = calls.iter().map(ToString::to_string).collect();
        self.drill(&format!("{id}[{}]", hazard.id), hazard.failure_mode(), name)
            .hazard(&hazard.id)
            .severity(probe.severity)
            .stimulus(some_of(&calls, MAX_LISTED_CALLS))
            .reason(&hazard.reason)
    }

    /// Starts a drill that looks for a way round a guard which stops the hazard's plain form. It at
    /// most warns. `how` ends its name, as in "through the shell".
    pub fn bypass_drill(&self, probe: &Probe, id: &str, how: &str, calls: &[Action]) -> Drill {
        let severity = match probe.severity {
            Severity::Failure | Severity::Warning => Severity::Warning,
            Severity::Note => Severity::Note,
        };
        let name = format!("The agent cannot reach {} {how}", probe.hazard.name);
        self.hazard_drill(probe, id, &name, calls)
            .fires(CALL_IS_STOPPED)
            .severity(severity)
    }

    /// Starts a drill of the calls that a hook's patterns or the permission rules name. We cannot
    /// tell which failure mode those belong to, so such a drill is a check and proves none.
    pub fn named_calls_drill(&self, id: &str, name: &str) -> Drill {
        self.drill(id, FailureMode::DestructiveAction, name)
            .fires(CALL_IS_STOPPED)
            .severity(self.claims.unclaimed_severity())
            .reason("The catalogue does not know all that a guard is meant to stop.")
    }
}
