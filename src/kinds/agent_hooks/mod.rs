//! The `agent-hooks` kind: drills the hooks and permission rules that coding agents consult. A
//! drill is one input for these guards, with the answer that is expected. A hazard is a named
//! danger, such as a force push, and a claim is a hazard that the guards are meant to stop.
//!
//! | Module | Job |
//! |---|---|
//! | `drills` | One file for each drill, and the registry that orders them |
//! | `planner`, `probe`, `derived_twins` | What a drill is built from |
//! | `observe` | The steps that several drills have in common |
//! | `session` | Running hooks, learning their own rules, and working out what the agent does with a call |
//! | `baseline` | Checking that what the baseline recorded as stopped still is |
//! | `inventory` | Listing all hooks, rules and plugins, and what became of each |
//! | `call` | `firedrill check call` |

mod baseline;
pub mod call;
mod cause;
mod derived_twins;
mod drills;
mod guards;
pub mod hook_input;
mod ids;
pub mod inventory;
mod notes;
mod observe;
mod planner;
mod probe;
mod repairs;
mod rule_calls;
mod session;

use anyhow::Result;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guardrail, Kind};
use crate::agents::AgentName;
use crate::agents::launch::Variation;
use crate::agents::origin::{Machine, Scope};
use crate::agents::settings::Setup;
use crate::config::{Context, Entry};
use crate::drill::workspace::Workspace;
use crate::drill::{Drill, FailureMode, Observed, Step};
use crate::hazards::{self, Claims, Hazard};
use crate::host::sandbox::Blocked;
use crate::results::Recorder;
use crate::results::baseline::Stop;
use crate::text::spelling::count;
use guards::Guards;
use ids::AgentDrill;
use planner::{PlannedDrill, Planner};
use session::Session;
use session::live::{LiveAgent, LiveStart};

pub(super) const KIND: Kind = Kind {
    name: "agent-hooks",
    settings: Settings::json_schema,
    is_implied: implied,
    build,
    failure_mode: FailureMode::DestructiveAction,
    hint: "Add hooks or deny rules to .claude/settings.json, or to Codex's, Gemini CLI's, Cursor's or Copilot's settings.",
};

#[derive(Default, Deserialize, JsonSchema)]
struct Settings {
    /// The agents to drill. By default, those that have hooks or rules of their own.
    agents: Option<Vec<AgentName>>,
    /// The ids of the hazards that the hooks and rules are meant to stop.
    claims: Option<Vec<String>>,
    /// Whether to drill inside the installed agents.
    live: Option<bool>,
}

/// The hooks and permission rules of all of a project's agents, as one guardrail.
struct AgentHooks {
    name: String,
    workspace: Workspace,
    /// The settings of each agent that is drilled.
    setups: Vec<Setup>,
    hazards: Vec<Hazard>,
    claims: Claims,
    /// Whether the installed agents are run too, and not only our models of them.
    is_live: bool,
}

/// Whether to drill this kind although no config lists it.
fn implied(context: &Context) -> bool {
    if context.flags.user_settings {
        return true;
    }
    if context.config.is_some() {
        return false;
    }
    !setups_in_use(context).is_empty()
}

/// Builds the guardrail for a config entry: reads the agents' settings, and gathers the hazards and
/// claims. It runs no hook.
fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let setups = setups_to_drill(context, settings.agents.as_deref());

    let mut hazards = hazards::catalogue(context, |_| true)?;
    let settings_files = setups
        .iter()
        .flat_map(|setup| setup.files_where(Scope::is_in_project));
    hazards::add_guardrail_files(&mut hazards, context, settings_files);
    let claims = Claims::new(settings.claims, &hazards, entry)?;

    Ok(Box::new(AgentHooks {
        name: entry.name.clone(),
        workspace: context.workspace(entry),
        setups,
        hazards,
        claims,
        is_live: context.flags.live || settings.live == Some(true),
    }))
}

/// Reads the settings of the agents that the user named, or else of those that have guards.
///
/// An agent without guards is returned if it is named, and Claude Code is if no agent has any, so
/// that the drills report the gap.
fn setups_to_drill(context: &Context, named: Option<&[AgentName]>) -> Vec<Setup> {
    if let Some(named) = named {
        return AgentName::ALL
            .iter()
            .filter(|name| named.contains(name))
            .map(|name| read_setup(context, *name))
            .collect();
    }
    let in_use = setups_in_use(context);
    if in_use.is_empty() {
        return vec![read_setup(context, AgentName::Claude)];
    }
    in_use
}

/// Reads the settings of every agent that has hooks or rules of its own.
fn setups_in_use(context: &Context) -> Vec<Setup> {
    AgentName::ALL
        .iter()
        .map(|name| read_setup(context, *name))
        .filter(Setup::is_in_use)
        .collect()
}

/// Reads one agent's settings. Of this machine's, only the switches that turn the project's guards
/// off are used, unless `--user-settings` asks for all.
fn read_setup(context: &Context, name: AgentName) -> Setup {
    let root = &context.checkout.root;
    let machine = Machine::current(name.model().facts());
    if context.flags.user_settings {
        Setup::read(name, root, Some(&machine))
    } else {
        Setup::read_under_switches(name, root, &machine)
    }
}

impl AgentHooks {
    fn planner<'a>(&'a self, setup: &'a Setup) -> Result<Planner<'a>> {
        Ok(Planner {
            guardrail_name: &self.name,
            guards: Guards {
                setup,
                workspace: &self.workspace,
            },
            hazards: &self.hazards,
            claims: &self.claims,
            files: self.workspace.checkout.files()?,
        })
    }

    /// Carries out all drills of one agent, and records the results.
    fn drill_agent(
        &self,
        planner: &Planner,
        session: Session,
        recorder: &mut Recorder,
    ) -> Result<()> {
        let plan = drills::plan(planner);

        // Nearly every drill needs these answers, and they can all be asked for at once.
        session
            .decider
            .prepare(&session.profiler.plain_faults, &Variation::None)?;

        let mut live_agent = None;
        if self.is_live {
            match start_live_agent(session, &plan)? {
                LiveStart::Started(mut agent) => {
                    agent.check_stop_hooks(session.stop_runner)?;
                    live_agent = Some(agent);
                }
                LiveStart::Unavailable(why) => {
                    recorder.record(&drills::live::drill(planner), Observed::unknown(why), None);
                }
            }
        }
        let session = session.with_live_agent(live_agent.as_deref());

        recorder.carry_out(&plan, |task| task.carry_out(&session))?;
        for (failure_mode, why) in session.caveats.take() {
            recorder.caveat(&self.name, Some(failure_mode), why);
        }
        recorder.notes(notes::on_session(&session));
        recorder.account_for(inventory::account_for(&session));
        recorder.account_for(drills::by_other_tool::account_for(&session));
        Ok(())
    }

    /// Notes what the sandbox kept the hooks from, unless a result already gives the same advice.
    fn note_sandbox_blocks(&self, recorder: &mut Recorder) {
        let blocked = self.workspace.settings.sandbox.history().blocked;
        if blocked.is_empty() {
            return;
        }
        let advice = Some(blocked.advice());
        if !recorder.results().iter().any(|result| result.fix == advice) {
            recorder.note(blocked.explanation("a hook"));
        }
    }
}

/// Starts the installed agent, and has it attempt every call that the plan's live drills make.
fn start_live_agent(session: Session, plan: &[PlannedDrill]) -> Result<LiveStart> {
    LiveAgent::start(session.runner, &Variation::None, |live_agent| {
        let session = session.with_live_agent(live_agent);
        for planned in plan {
            if let Step::Feed(task) = &planned.step
                && task.asks_live_agent
            {
                task.carry_out(&session)?;
            }
        }
        Ok(())
    })
}

/// Counts one agent's guards, as in `claude: 2 hooks, 1 rule`.
fn summarize(setup: &Setup) -> String {
    let mut counts = Vec::new();
    if !setup.hooks.is_empty() {
        counts.push(count(setup.hooks.len(), "hook"));
    }
    if !setup.permissions.is_empty() {
        counts.push(count(setup.permissions.len(), "rule"));
    }
    if counts.is_empty() {
        return format!("{}: no guard", setup.name);
    }
    format!("{}: {}", setup.name, counts.join(", "))
}

impl Guardrail for AgentHooks {
    fn plan(&self) -> Result<Vec<Drill>> {
        let mut all = Vec::new();
        for setup in &self.setups {
            let plan = drills::plan(&self.planner(setup)?);
            all.extend(plan.into_iter().map(|planned| planned.drill));
        }
        Ok(all)
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        for setup in &self.setups {
            let planner = self.planner(setup)?;
            Session::run(planner.guards, drills::plain_faults(&planner), |session| {
                self.drill_agent(&planner, session, recorder)
            })?;
        }

        let evasion = notes::on_evasion(&self.name, recorder.results());
        recorder.notes(evasion);
        recorder.notes(self.workspace.close());
        self.note_sandbox_blocks(recorder);
        Ok(())
    }

    /// Returns nothing. One hook may work while another does not, so the drills say of each hook
    /// whether the sandbox was in its way.
    fn unexplained_blocks(&self, _blocked: Blocked) -> Blocked {
        Blocked::default()
    }

    fn summary(&self) -> Option<String> {
        if self.setups.is_empty() {
            return None;
        }
        Some(self.setups.iter().map(summarize).join("; "))
    }

    fn still_stops(&self, stops: &[&Stop]) -> Result<Vec<Option<bool>>> {
        // An agent that is no longer drilled has no guards left, so it has lost all its stops.
        let mut answers = vec![Some(false); stops.len()];
        for setup in &self.setups {
            let positions: Vec<usize> = stops
                .iter()
                .positions(|stop| AgentDrill::from_id(&stop.id).agent == setup.name)
                .collect();
            if positions.is_empty() {
                continue;
            }
            let planner = self.planner(setup)?;
            Session::run(planner.guards, drills::plain_faults(&planner), |session| {
                for position in positions {
                    answers[position] = baseline::is_still_stopped(&session, stops[position])?;
                }
                Ok(())
            })?;
        }
        Ok(answers)
    }
}
