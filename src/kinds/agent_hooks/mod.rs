//! The `agent-hooks` kind: the hooks and permission rules that coding agents consult.

pub mod call;
mod checks;
mod decide;
mod live;
mod notes;
mod observe;
mod plan;
mod ruling;
mod session;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guardrail, Kind};
use crate::agents::AgentName;
use crate::agents::origin::{Machine, Scope};
use crate::agents::settings::Setup;
use crate::config::{Context, Entry};
use crate::drill::workspace::Workspace;
use crate::drill::{Drill, FailureMode, Observed, Planned, drills, number_repeats};
use crate::hazards::{self, Claims, Hazard};
use crate::results::Recorder;
use plan::{Planner, Task};
use session::Session;

pub(super) const KIND: Kind = Kind {
    name: "agent-hooks",
    settings: Settings::json_schema,
    implied,
    build,
    failure_mode: FailureMode::DestructiveAction,
    hint: "Add hooks or deny rules to .claude/settings.json, or to Codex's, Gemini CLI's, Cursor's or Copilot's settings.",
};

#[derive(Default, Deserialize, JsonSchema)]
struct Settings {
    agents: Option<Vec<AgentName>>,
    claims: Option<Vec<String>>,
    live: Option<bool>,
}

struct AgentHooks {
    name: String,
    workspace: Workspace,
    setups: Vec<Setup>,
    hazards: Vec<Hazard>,
    claims: Claims,
    is_live: bool,
    /// Notes on the guardrails that were seen and cannot be drilled.
    undrilled: Vec<String>,
}

fn read(context: &Context, name: AgentName) -> Setup {
    let machine = context.flags.user_settings.then(|| Machine::this_one(name.agent().facts()));
    Setup::read(name, &context.checkout.root, machine.as_ref())
}

fn in_use(context: &Context) -> Vec<Setup> {
    AgentName::ALL.iter().map(|name| read(context, *name)).filter(Setup::is_in_use).collect()
}

fn implied(context: &Context) -> bool {
    let is_found = || !in_use(context).is_empty() || !notes::undrilled(&context.checkout.root).is_empty();
    context.flags.user_settings || (context.config.is_none() && is_found())
}

/// An agent that is named must have a guard, and so must some agent.
fn setups(context: &Context, named: Option<&[AgentName]>) -> Vec<Setup> {
    match named {
        Some(named) => {
            AgentName::ALL.iter().filter(|name| named.contains(name)).map(|name| read(context, *name)).collect()
        }
        None => Some(in_use(context))
            .filter(|setups| !setups.is_empty())
            .unwrap_or_else(|| vec![read(context, AgentName::Claude)]),
    }
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let mut setups = setups(context, settings.agents.as_deref());
    let undrilled = notes::undrilled(&context.checkout.root);
    // A project that guards only other agents is not blamed for leaving Claude Code alone.
    setups.retain(|setup| setup.is_in_use() || entry.is_configured() || undrilled.is_empty());
    let mut hazards = hazards::catalogue(context, |_| true)?;
    hazards::protect(&mut hazards, context, setups.iter().flat_map(|setup| setup.files_where(Scope::is_in_project)));
    let claims = Claims::new(settings.claims, &hazards, entry)?;
    Ok(Box::new(AgentHooks {
        name: entry.name.clone(),
        workspace: context.workspace(entry),
        setups,
        hazards,
        claims,
        is_live: context.flags.live || settings.live == Some(true),
        undrilled,
    }))
}

impl AgentHooks {
    fn cases(&self, setup: &Setup) -> Result<Vec<Planned<Task>>> {
        let mut cases = Planner { guardrail: self, setup, files: self.workspace.checkout.files()? }.cases();
        number_repeats(&mut cases);
        Ok(cases)
    }
}

impl Guardrail for AgentHooks {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(self.setups.iter().map(|setup| self.cases(setup).map(drills)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        for setup in &self.setups {
            let (mut session, cases) = (Session::new(setup, &self.workspace), self.cases(setup)?);
            if self.is_live
                && let Some(why) = session.go_live(&live::actions_of(&cases))?
            {
                let planner = Planner { guardrail: self, setup, files: &[] };
                recorder.observed(&planner.live(), Observed::unknown(why), None);
            }
            recorder.carry_out(&cases, |task| session.carry_out(task))?;
            recorder.notes(notes::of(setup, session.witness.as_ref()));
        }
        recorder.notes(self.undrilled.clone());
        recorder.notes(self.workspace.close());
        Ok(())
    }
}
