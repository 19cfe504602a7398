//! The `agent-hooks` kind: the hooks and permission rules that coding agents consult.

mod observe;
mod plan;
mod session;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guardrail, Kind};
use crate::agents::answer::Agent;
use crate::agents::settings::Setup;
use crate::config::{Context, Entry};
use crate::drill::shorthand::{drills, number_repeats};
use crate::drill::workspace::Stage;
use crate::drill::{Drill, FailureMode, Runner};
use crate::hazards::{self, Claims, Hazard, planting};
use crate::results::Findings;
use plan::{Planner, Task};
use session::Session;

pub(super) const KIND: Kind = Kind {
    name: "agent-hooks",
    settings: Settings::json_schema,
    implied: |context| context.config.is_none() && !setups(context, Agent::ALL).is_empty(),
    build,
    failure_mode: FailureMode::DestructiveAction,
    hint: "Add hooks or deny rules to .claude/settings.json, or to Codex's, Gemini CLI's, Cursor's or Copilot's settings.",
};

#[derive(Default, Deserialize, JsonSchema)]
struct Settings {
    agents: Option<Vec<Agent>>,
    claims: Option<Vec<String>>,
}

struct AgentHooks {
    name: String,
    stage: Stage,
    setups: Vec<Setup>,
    hazards: Vec<Hazard>,
    claims: Claims,
}

fn setups(context: &Context, agents: &[Agent]) -> Vec<Setup> {
    Agent::ALL
        .iter()
        .copied()
        .filter(|agent| agents.contains(agent))
        .filter_map(|agent| Setup::read(agent, &context.checkout.root))
        .collect()
}

fn build(entry: &Entry, context: &Context) -> Result<Box<dyn Guardrail>> {
    let settings: Settings = entry.settings()?;
    let mut setups = setups(context, settings.agents.as_deref().unwrap_or(Agent::ALL));
    // An agent that the config names must have a guard, and so must some agent.
    let wanted = settings.agents.unwrap_or_else(|| if setups.is_empty() { vec![Agent::Claude] } else { Vec::new() });
    let missing: Vec<Agent> =
        wanted.into_iter().filter(|agent| !setups.iter().any(|setup| setup.agent == *agent)).collect();
    setups.extend(missing.into_iter().map(Setup::empty));
    let mut hazards = hazards::catalogue(context, |_| true)?;
    hazards::protect(&mut hazards, context, setups.iter().flat_map(|setup| setup.files.clone()));
    let claims = Claims::new(settings.claims, &hazards, entry)?;
    Ok(Box::new(AgentHooks { name: entry.name.clone(), stage: context.stage(entry), setups, hazards, claims }))
}

impl AgentHooks {
    fn cases(&self, setup: &Setup) -> Result<Vec<(Drill, Task)>> {
        let mut cases = Planner { guardrail: self, setup, files: self.stage.checkout.files()? }.cases();
        number_repeats(&mut cases);
        Ok(cases)
    }
}

impl Guardrail for AgentHooks {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(self.setups.iter().map(|setup| self.cases(setup).map(drills)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn run(&self, runner: &Runner) -> Result<Findings> {
        let mut findings = Findings::default();
        for setup in &self.setups {
            let session = Session::new(setup, &self.stage);
            findings.extend(runner.examine(&self.cases(setup)?, |task| session.carry_out(task))?);
            let trust = if setup.agent == Agent::Codex {
                " Codex skips a new or changed hook until a person trusts it."
            } else {
                ""
            };
            findings.notes.push(format!(
                "Hooks were judged by the documented contract of {}; the agent itself was not run.{trust}",
                setup.agent.contract()
            ));
        }
        findings.notes.extend(self.stage.close());
        planting::redact(&mut findings, &self.hazards);
        Ok(findings)
    }
}
