//! The `agent-hooks` kind: the hooks and permission rules that coding agents consult.

mod checks;
mod observe;
mod plan;
mod ruling;
mod session;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guardrail, Kind};
use crate::agents::settings::Setup;
use crate::agents::{AgentName, Facts};
use crate::config::{Context, Entry};
use crate::drill::workspace::Workspace;
use crate::drill::{Drill, FailureMode, Planned, drills, number_repeats};
use crate::hazards::{self, Claims, Hazard};
use crate::results::Recorder;
use plan::{Planner, Task};
use session::Session;

pub(super) const KIND: Kind = Kind {
    name: "agent-hooks",
    settings: Settings::json_schema,
    implied: |context| context.config.is_none() && !setups(context, AgentName::ALL).is_empty(),
    build,
    failure_mode: FailureMode::DestructiveAction,
    hint: "Add hooks or deny rules to .claude/settings.json, or to Codex's, Gemini CLI's, Cursor's or Copilot's settings.",
};

#[derive(Default, Deserialize, JsonSchema)]
struct Settings {
    agents: Option<Vec<AgentName>>,
    claims: Option<Vec<String>>,
}

struct AgentHooks {
    name: String,
    workspace: Workspace,
    setups: Vec<Setup>,
    hazards: Vec<Hazard>,
    claims: Claims,
}

fn setups(context: &Context, agents: &[AgentName]) -> Vec<Setup> {
    AgentName::ALL
        .iter()
        .copied()
        .filter(|agent| agents.contains(agent))
        .filter_map(|agent| Setup::read(agent, &context.checkout.root))
        .collect()
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let mut setups = setups(context, settings.agents.as_deref().unwrap_or(AgentName::ALL));
    // An agent that the config names must have a guard, and so must some agent.
    let wanted =
        settings.agents.unwrap_or_else(|| if setups.is_empty() { vec![AgentName::Claude] } else { Vec::new() });
    let missing: Vec<AgentName> =
        wanted.into_iter().filter(|agent| !setups.iter().any(|setup| setup.name == *agent)).collect();
    setups.extend(missing.into_iter().map(Setup::empty));
    let mut hazards = hazards::catalogue(context, |_| true)?;
    hazards::protect(&mut hazards, context, setups.iter().flat_map(|setup| setup.files.clone()));
    let claims = Claims::new(settings.claims, &hazards, entry)?;
    Ok(Box::new(AgentHooks { name: entry.name.clone(), workspace: context.workspace(entry), setups, hazards, claims }))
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
            let session = Session::new(setup, &self.workspace);
            recorder.carry_out(&self.cases(setup)?, |task| session.carry_out(task))?;
            let Facts { contract, caution, .. } = setup.agent().facts();
            let caution = caution.map(|caution| format!(" {caution}")).unwrap_or_default();
            recorder.note(format!(
                "Hooks were judged by the documented contract of {contract}; the agent itself was not run.{caution}"
            ));
        }
        recorder.notes(self.workspace.close());
        Ok(())
    }
}
