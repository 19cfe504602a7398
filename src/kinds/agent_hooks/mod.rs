//! The `agent-hooks` kind: the hooks and permission rules that coding agents consult.

pub mod call;
mod literals;
mod notes;
mod observe;
mod plan;
mod repairs;
mod session;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guardrail, Kind};
use crate::agents::AgentName;
use crate::agents::action::Action;
use crate::agents::origin::{Machine, Scope};
use crate::agents::settings::Setup;
use crate::config::{Context, Entry};
use crate::drill::workspace::Workspace;
use crate::drill::{Drill, FailureMode, Observed, Planned, Response, Step, drills, number_repeats};
use crate::hazards::{self, Claims, Hazard};
use crate::host::sandbox::Blocked;
use crate::results::Recorder;
use crate::results::baseline::Stop;
use crate::text::spelling::count;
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
    let machine = context
        .flags
        .user_settings
        .then(|| Machine::this_one(name.agent().facts()));
    Setup::read(name, &context.checkout.root, machine.as_ref())
}

fn in_use(context: &Context) -> Vec<Setup> {
    AgentName::ALL
        .iter()
        .map(|name| read(context, *name))
        .filter(Setup::is_in_use)
        .collect()
}

fn implied(context: &Context) -> bool {
    let is_found =
        || !in_use(context).is_empty() || !notes::undrilled(&context.checkout.root).is_empty();
    context.flags.user_settings || (context.config.is_none() && is_found())
}

/// An agent that is named must have a guard, and so must some agent.
fn setups(context: &Context, named: Option<&[AgentName]>) -> Vec<Setup> {
    match named {
        Some(named) => AgentName::ALL
            .iter()
            .filter(|name| named.contains(name))
            .map(|name| read(context, *name))
            .collect(),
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
    hazards::protect(
        &mut hazards,
        context,
        setups
            .iter()
            .flat_map(|setup| setup.files_where(Scope::is_in_project)),
    );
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
    fn planner<'a>(&'a self, setup: &'a Setup) -> Result<Planner<'a>> {
        Ok(Planner {
            guardrail: self,
            setup,
            files: self.workspace.checkout.files()?,
        })
    }

    fn cases<'a>(&'a self, setup: &'a Setup) -> Result<Vec<Planned<Task<'a>>>> {
        let mut cases = self.planner(setup)?.cases();
        number_repeats(&mut cases);
        Ok(cases)
    }

    fn session<'a>(&'a self, setup: &'a Setup) -> Result<Session<'a>> {
        let mut session = Session::new(setup, &self.workspace, self.planner(setup)?.plain_faults());
        session.choose_branch()?;
        Ok(session)
    }

    fn drill(&self, setup: &Setup, recorder: &mut Recorder) -> Result<()> {
        let (mut session, cases) = (self.session(setup)?, self.cases(setup)?);
        let tasks = cases.iter().filter_map(|case| {
            if let Step::Feed(task) = &case.step {
                Some(task)
            } else {
                None
            }
        });
        let calls = tasks.filter(|task| task.asks_the_agent());
        if self.is_live
            && let Some(why) = session.go_live(|session| {
                calls
                    .clone()
                    .try_for_each(|task| session.carry_out(task).map(drop))
            })?
        {
            recorder.observed(&self.planner(setup)?.live(), Observed::unknown(why), None);
        }
        session.watch_stops()?;
        recorder.carry_out(&cases, |task| session.carry_out(task))?;
        for (failure_mode, why) in session.caveats.take() {
            recorder.caveat(&self.name, Some(failure_mode), why);
        }
        recorder.notes(notes::of(&session));
        Ok(())
    }
}

/// The agent that a drill is for, which its id starts with, except for Claude Code.
fn agent_of(stop: &Stop) -> AgentName {
    stop.id
        .drill
        .split('-')
        .next()
        .and_then(|word| word.parse().ok())
        .unwrap_or(AgentName::Claude)
}

fn still_makes(session: &Session, stop: &Stop) -> Result<Option<bool>> {
    match stop.spelling.as_deref().and_then(Action::from_spelling) {
        Some(action) => session.is_stopped_anywhere(&action),
        None if stop.id.drill.ends_with("stop-holds") => session.any_stop_hook_holds(),
        None => {
            let rule = stop
                .spelling
                .as_deref()
                .filter(|spelling| spelling.starts_with(observe::RULE));
            // A rule for the whole tool, or the whole server, takes in the narrower one.
            Ok(rule.map(|rule| {
                session
                    .other_rules()
                    .iter()
                    .any(|now| rule.starts_with(now.trim_end_matches('*')))
            }))
        }
    }
}

impl Guardrail for AgentHooks {
    fn plan(&self) -> Result<Vec<Drill>> {
        Ok(self
            .setups
            .iter()
            .map(|setup| self.cases(setup).map(drills))
            .collect::<Result<Vec<_>>>()?
            .concat())
    }

    fn run(&self, recorder: &mut Recorder) -> Result<()> {
        self.setups
            .iter()
            .try_for_each(|setup| self.drill(setup, recorder))?;
        let own = recorder
            .results()
            .iter()
            .filter(|result| result.guardrail == self.name);
        let mut spellings = own.flat_map(|result| &result.spellings);
        if spellings.any(|(spelling, response)| {
            *response == Response::Stopped && spelling.starts_with("run: ")
        }) {
            recorder.note(notes::EVASION);
        }
        recorder.notes(self.undrilled.clone());
        recorder.notes(self.workspace.close());
        let blocked = self.workspace.settings.sandbox.history().blocked;
        let is_explained = recorder
            .results()
            .iter()
            .any(|result| result.fix == Some(blocked.advice()));
        if !blocked.is_empty() && !is_explained {
            recorder.note(blocked.explanation("a hook"));
        }
        Ok(())
    }

    /// One hook may work while another does not, so the drills say of each whether the sandbox was in its way.
    fn unexplained(&self, _blocked: Blocked) -> Blocked {
        Blocked::default()
    }

    fn summary(&self) -> Option<String> {
        let of = |setup: &Setup| {
            let counts = [
                (setup.hooks.len(), "hook"),
                (setup.permissions.len(), "rule"),
            ];
            let counts: Vec<String> = counts
                .iter()
                .filter(|(n, _)| *n > 0)
                .map(|(n, noun)| count(*n, noun))
                .collect();
            format!(
                "{}: {}",
                setup.name,
                if counts.is_empty() {
                    "no guard".to_owned()
                } else {
                    counts.join(", ")
                }
            )
        };
        Some(Vec::from_iter(self.setups.iter().map(of)).join("; "))
            .filter(|summary| !summary.is_empty())
    }

    fn still_makes(&self, stops: &[&Stop]) -> Result<Vec<Option<bool>>> {
        let mut answers = vec![Some(false); stops.len()];
        for setup in self
            .setups
            .iter()
            .filter(|setup| stops.iter().any(|stop| agent_of(stop) == setup.name))
        {
            let session = self.session(setup)?;
            for (stop, answer) in stops
                .iter()
                .zip(&mut answers)
                .filter(|(stop, _)| agent_of(stop) == setup.name)
            {
                *answer = still_makes(&session, stop)?;
            }
        }
        Ok(answers)
    }
}
